package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// adoptionCandidate is a coordinator job that an adopt block specifies, itself or through its bundle.
type adoptionCandidate struct {
	*liveJob
	// document is the definition that the job runs.
	document *definition.Coordinator
}

func (s Reconciler) inspectAdoptionCandidates(ctx context.Context, state *State, desired *release.Release) error {
	ids := map[string]bool{}
	for _, application := range desired.Applications {
		if application.Job != nil && application.Job.Adopt != "" {
			ids[application.Job.Adopt] = true
		}
	}
	for _, e := range state.ledger.Entries {
		for _, id := range e.Adopted {
			delete(ids, id)
		}
	}
	return runParallel(slices.Sorted(maps.Keys(ids)), func(id string) error {
		jobs, err := s.readAdoptionCandidates(ctx, id)
		if err != nil && !cluster.IsJobNotFound(err) {
			return fmt.Errorf("cannot read job %s to adopt it: %w", id, err)
		}
		state.mutex.Lock()
		defer state.mutex.Unlock()
		state.adoptionCandidates[id] = jobs
		return nil
	})
}

func (s Reconciler) readAdoptionCandidates(ctx context.Context, id string) ([]*adoptionCandidate, error) {
	members := []oozie.Coordinator{{ID: id}}
	if kind, _, _ := release.ParseJobID(id); kind == release.KindBundle {
		b, err := s.Oozie.GetBundle(ctx, id)
		if err != nil {
			return nil, err
		}
		members = b.Coordinators
	}
	var jobs []*adoptionCandidate
	for _, member := range members {
		live, err := s.readJob(ctx, member.ID)
		if err != nil {
			return nil, err
		}
		text, err := s.Oozie.GetDefinition(ctx, member.ID)
		if err != nil {
			return nil, err
		}
		document, err := definition.ParseAs[*definition.Coordinator]([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("cannot parse the definition of %s: %w", member.ID, err)
		}
		jobs = append(jobs, &adoptionCandidate{live, document})
	}
	return jobs, nil
}

// planAdoptions assigns each job that an adopt block specifies to the draft that will manage it.
func (p *planner) planAdoptions(desired *release.Release, drafts []*draft) {
	for _, application := range desired.Applications {
		if application.Job == nil {
			continue
		}
		id, instance := application.Job.Adopt, release.Identity{Address: application.Address}
		adoptableJobs, pending := p.state.adoptionCandidates[id]
		if !pending {
			continue
		}
		candidateInstances := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool {
			return d.Desired == nil || d.Desired.Address != application.Address && d.Desired.Bundle != application.Address
		})
		switch prefix := p.state.target.NamePrefix; {
		case len(candidateInstances) == 0:
		case prefix != "" && (len(adoptableJobs) == 0 || !strings.HasPrefix(adoptableJobs[0].Name, prefix)):
			p.addNotice(instance, fmt.Sprintf("does not adopt %s, which is no job with this target's name_prefix", id))
		case len(adoptableJobs) == 0:
			p.reject(instance, "cannot adopt %s: Oozie knows no coordinator of that job", id)
		case application.Kind == release.KindBundle:
			for _, live := range adoptableJobs {
				if i := slices.IndexFunc(candidateInstances,
					func(d *draft) bool { return d.Desired.Name == live.Name }); i >= 0 {
					p.adoptCandidate(desired, candidateInstances[i], live, id)
				} else if !live.Status.IsFinished() {
					p.reject(instance, "cannot adopt %s: its coordinator %q (%s) has no member of that name here; "+
						"add one, or end that job", id, live.Name, live.ID)
				}
			}
		case len(candidateInstances) > 1:
			p.reject(instance, "cannot adopt %s: it is a member %d times; adopt the bundle instead", id,
				len(candidateInstances))
		default:
			p.adoptCandidate(desired, candidateInstances[0], adoptableJobs[0], id)
		}
	}
}

// adoptCandidate adopts a job, and rejects the plan if the source would change the job's values.
func (p *planner) adoptCandidate(desired *release.Release, d *draft, candidate *adoptionCandidate, id string) {
	p.adoptJob(d, candidate.liveJob, id)
	if d.Adopt == nil {
		return
	}
	c, err := compareAdoption(p.state.target, desired, d.Desired, candidate, p.Secrets)
	switch {
	case err != nil:
		p.reject(d.Desired.Identity, "cannot adopt %s: %v", candidate.ID, err)
	case len(c.differences) > 0:
		report := strings.Join(c.differences, "\n  ")
		if patch := c.patch.format(); patch != "" {
			report += "\nTo keep the job's values, merge this into the source (null removes a setting):\n\n" + patch +
				"\n\nThe values can be changed after the adoption"
		}
		p.reject(d.Desired.Identity, "cannot adopt %s, which differs from the source:\n  %s", candidate.ID, report)
	default:
		for _, notice := range c.notices {
			p.addNotice(d.Desired.Identity, fmt.Sprintf("adopts %s, and %s", candidate.ID, notice))
		}
	}
}

func (p *planner) adoptJob(d *draft, live *liveJob, id string) {
	if slices.ContainsFunc(p.state.ledger.listJobs(), func(j *job) bool { return j.ID == live.ID }) {
		return
	}
	if open := d.listOpenJobs(); len(open) > 0 {
		p.reject(d.Desired.Identity, "cannot adopt %s: it already has the job %s", live.ID, open[len(open)-1].ID)
		return
	}
	j := &job{
		Token: live.ID, ID: live.ID, Name: live.Name, Phase: phaseOpen, DesiredEnd: live.End.Time,
		Concurrency: live.Concurrency, Unpinned: true,
	}
	if d.Desired.Schedule != nil {
		zone, err := calendar.LoadZone(live.TimeZone)
		if err != nil {
			p.reject(d.Desired.Identity, "cannot adopt %s: %v", live.ID, err)
			return
		}
		j.Schedule = &calendar.Schedule{
			Frequency: live.frequency(), Start: live.Start.Time, End: live.End.Time, Zone: zone,
			ServerZone: p.state.serverZone,
		}
		inferEndOf(j.Schedule, live.Coordinator, d.Desired.Schedule.Frequency.EndOf)
	}
	j.Paused = !live.Pause.IsZero()
	d.Adopt, d.AdoptID = j, id
	d.jobs = append(d.jobs, observedJob{j, live})
}

// inferEndOf sets EndOf, which Oozie does not report, to desired, unless that contradicts the job's next time.
func inferEndOf(s *calendar.Schedule, live *oozie.Coordinator, desired bool) {
	if s.Frequency.Cron != "" || s.Frequency.Unit == calendar.Minute {
		return
	}
	s.Frequency.EndOf = desired
	if !live.NextMaterialized.IsZero() && !s.At(s.Index(live.NextMaterialized.Time)).Equal(live.NextMaterialized.Time) {
		s.Frequency.EndOf = !desired
	}
}
