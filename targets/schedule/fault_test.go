package schedule

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie/oozietest"

	"github.com/howdah-hcl/howdah/schema/release"
)

// TestEveryCallFails fails each call of a mixed apply in turn: those to Oozie, and the writes to the store.
func TestEveryCallFails(t *testing.T) {
	secret := func(u *coordinatorSpec) { u.secret = true }
	before := []coordinatorSpec{
		newHourly("updated", secret), newHourly("replaced", skipping), newHourly("stopped"), newHourly("paused"),
		newHourly("resumed"), newHourly("killed"), newHourly("old"),
		newHourly("member", bundled, func(u *coordinatorSpec) { u.classic = true }), newHourly("removed", bundled),
	}
	after := []coordinatorSpec{
		newHourly("updated", secret, changed), newHourly("replaced", skipping, changed, every("30m")),
		newHourly("paused", paused), newHourly("resumed"), newHourly("killed"),
		newHourly("new", func(u *coordinatorSpec) { u.runLabel = "old" }), newHourly("started"),
		newHourly("member", bundled, changed), newHourly("added", bundled, secret),
	}
	for name, mode := range map[string]oozietest.FaultMode{
		"error before": oozietest.ErrorBefore, "error after": oozietest.ErrorAfter, "crash": oozietest.Crash,
		"postponed": oozietest.Postponed,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The intervals between polls take no time under synctest.
			synctest.Test(t, func(t *testing.T) {
				initial := newFixture(t)
				initial.runningJobs = cluster.AllowRunning
				initial.password, initial.missingInputs[atHour(-2)] = "S1", true
				initial.apply(before)
				initial.apply(slices.Concat(before[:4], []coordinatorSpec{newHourly("resumed", paused)}, before[5:]))
				initial.requireNoError(initial.Kill(t.Context(),
					initial.Jobs[slices.IndexFunc(initial.Jobs, func(j *oozietest.Job) bool { return j.Name == "killed" })].ID))
				initial.password, initial.moves = "S2", []release.Move{{From: "coordinator.old", To: "coordinator.new"}}
				plan, err := initial.plan(after...)
				initial.requireNoError(err)
				for call := 1; ; call++ {
					f := initial.clone()
					f.CallCount, f.FailAt, f.Mode = 0, call, mode
					err := f.applyPlan(plan)
					if f.CallCount < call {
						f.requireNoError(err)
						t.Logf("failed each of %d calls", call-1)
						return
					}
					f.FailAt = 0
					if mode == oozietest.Postponed {
						f.requireNoError(err)
						f.assertNoChanges(after)
					}
					f.apply(after)
					clear(f.missingInputs)
					f.advanceHours(1)
					f.assertRunTimes("updated", "-3v1S1 -2v2S2 -1v1S1 0v1S1 1v2S2")
					f.assertRunTimes("replaced", "0.5v2 1v2")
					f.assertRunTimes("stopped", "-3v1 -2v1 -1v1 0v1")
					f.assertRunTimes("paused", "-3v1 -2v1 -1v1 0v1")
					f.assertRunTimes("killed", "-3v1 -2v1 -1v1 0v1 1v1")
					f.assertRunTimes("member", "-3v1 -2v2 -1v1 0v1 1v2")
					f.assertRunTimes("removed", "-3v1 -2v1 -1v1 0v1")
					f.assertRunTimes("added", "-3v1S2 -2v1S2 -1v1S2 0v1S2 1v1S2")
					for _, instance := range []string{"resumed", "old", "started"} {
						f.assertRunTimes(instance, "-3v1 -2v1 -1v1 0v1 1v1")
					}
					f.assertNoChanges(after)
				}
			})
		})
	}
}

// TestLateSubmissionMakesNoSecondJob has Oozie store a job only after its apply has crashed and the next has planned.
func TestLateSubmissionMakesNoSecondJob(t *testing.T) {
	f := newFixture(t)
	instances := []coordinatorSpec{newHourly("a")}
	late := &lateServer{Server: f.Server}
	f.reconciler.Oozie = late
	f.requireErrorContains("injected", instances...)
	f.requireErrorContains(ErrStale.Error(), instances...)
	f.assertNoChanges(instances)
	f.assertJobCount(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1")
}

// lateServer reads the first submission immediately, and stores it at the next dry run.
type lateServer struct {
	*oozietest.Server
	pending *oozietest.Job
}

func (s *lateServer) Submit(_ context.Context, properties map[string]string) (_ string, err error) {
	s.pending, err = s.ParseJob(properties)
	return "", errors.Join(err, oozietest.ErrInjected)
}

func (s *lateServer) DryRun(ctx context.Context, properties map[string]string) (string, error) {
	if s.pending != nil {
		s.pending.ID = "late-C"
		s.Jobs, s.pending = append(s.Jobs, s.pending), nil
		s.Tick()
	}
	return s.Server.DryRun(ctx, properties)
}
