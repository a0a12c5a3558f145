package schedule

import (
	"maps"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Compare is NewPlan with no cluster: it assumes that the jobs of base are running, unmodified.
// The plan cannot be applied. If the error lists rejected changes, the plan still has the others.
func Compare(base, desired *release.Release, target *release.Target, options Options) (*Plan, error) {
	state := &State{
		target: target, serverZone: Reconciler{Target: target}.serverZone(), ledger: &ledger{},
		live: map[string]*liveJob{},
	}
	running := map[release.Identity]bool{}
	for _, instance := range base.Coordinators() {
		running[instance.Identity] = !instance.AutostartDisabled || hasAdoptBlock(base, instance)
		if running[instance.Identity] {
			state.addAssumedJob(base, instance, instance.Revision, options)
		}
	}
	for _, instance := range desired.Coordinators() {
		if !running[instance.Identity] && hasAdoptBlock(desired, instance) {
			state.addAssumedJob(desired, instance, "", options)
		}
	}
	options.Secrets, options.Deployed = nil, base
	plan, err := NewPlan(desired, state, options)
	plan.Steps, plan.Basis = nil, ""
	return plan, err
}

func hasAdoptBlock(r *release.Release, instance *release.Coordinator) bool {
	return r.Application(instance.Owner()).Job.Adopt != "" ||
		instance.Address != "" && r.Application(instance.Address).Job.Adopt != ""
}

// addAssumedJob adds a job that has run instance from its start until now.
func (state *State) addAssumedJob(
	r *release.Release, instance *release.Coordinator, revision release.Digest, options Options,
) {
	j := &job{
		Token: instance.String() + string(instance.Bundle), Name: instance.Name, Phase: phaseOpen,
		Schedule: instance.Schedule, Revision: revision, Paused: instance.Paused,
	}
	live := &liveJob{
		Coordinator: &oozie.Coordinator{Path: "/" + documentPath(j.Token), Status: oozie.Running, Conf: oozie.Conf{}},
	}
	maps.Copy(live.Conf, instance.Properties)
	for _, secret := range instance.Secrets {
		live.Conf[secret.Key] = "held"
	}
	live.End.Time = calendar.DefaultEndTime
	if instance.Schedule != nil {
		j.DesiredEnd, live.Start.Time, live.End.Time = instance.Schedule.End, instance.Schedule.Start, instance.Schedule.End
		if _, more := instance.Schedule.Next(options.Now); !more {
			live.Status, live.NextMaterialized = oozie.Succeeded, live.End
		}
	}
	if instance.Paused {
		// When it was paused is not known, so no time counts as missed.
		live.Pause.Time, live.lastStarted = options.Now, options.Now.Truncate(time.Minute)
	}
	state.live[j.Token] = live
	state.ledger.Entries = append(state.ledger.Entries, &entry{
		Identity: instance.Identity, Settings: newSettings(r, instance), Jobs: []*job{j},
		Timeline: timeline{}.adopt(observedJob{j, live}),
	})
}
