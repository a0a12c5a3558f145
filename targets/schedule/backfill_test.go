package schedule

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// backfill starts a backfill of the first deployed coordinator.
func (f *fixture) backfill(fromHour, toHour float64) (*Backfill, error) {
	instance := f.deployed.Coordinators()[0]
	b, err := f.reconciler.PlanBackfill(f.t.Context(), instance, atHour(fromHour), atHour(toHour), 1, f.secrets, f.now)
	if err == nil {
		_, err = f.reconciler.StartBackfill(f.t.Context(), b)
	}
	return b, err
}

func (f *fixture) rerun(selection Selection) ([]Run, error) {
	source, err := f.reconciler.FindRerunSource(f.t.Context(), f.deployed, "coordinator.a")
	f.requireNoError(err)
	r, err := f.reconciler.PlanRerun(f.t.Context(), source, selection, f.secrets, f.now)
	if err != nil {
		return nil, err
	}
	_, err = f.reconciler.StartRerun(f.t.Context(), r, false, f.now)
	return r.Runs, err
}

func (f *fixture) getStatus() *Status {
	isSelected := func(address release.Address) bool { return address == "coordinator.a" }
	statuses, err := f.reconciler.ListStatuses(f.t.Context(), f.deployed, isSelected, nil, f.now)
	f.requireNoError(err)
	return statuses[0]
}

func TestBackfillLeavesOutUnfinishedTimes(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-2)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	b, err := f.backfill(-5, 5)
	f.requireNoError(err)
	if b.Runs.Count != 5 || b.SucceededCount != 3 || len(b.Excluded) != 1 || !b.Excluded[0].First.Equal(atHour(-2)) {
		t.Errorf("the preview is %+v", b)
	}
	if _, err := f.backfill(-2, -1); err == nil || !strings.Contains(err.Error(), "unfinished in job 0-oozie-C") {
		t.Errorf("a backfill of only an unfinished time returned %v", err)
	}
	clear(f.missingInputs)
	f.advanceHours(1)
	f.assertRunHours("a", -5, -4, -3, -3, -2, -1, -1, 0, 0, 1)
}

func TestScheduleOmitsTheTimesThatABackfillHasRun(t *testing.T) {
	for name, interrupt := range map[string]func(*fixture){
		"pause": func(f *fixture) { f.apply([]coordinatorSpec{newHourly("a", paused)}) },
		"kill":  func(f *fixture) { f.requireNoError(f.Kill(t.Context(), firstJobID)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply([]coordinatorSpec{newHourly("a")})
			interrupt(f)
			f.advanceHours(4)
			_, err := f.backfill(2, 4)
			f.requireNoError(err)
			f.apply([]coordinatorSpec{newHourly("a")}, "catch-up=2")
			f.advanceHours(1)
			f.assertRunHours("a", -3, -2, -1, 0, 1, 2, 3, 4, 5)
		})
	}
}

func TestApplyUpdatesAndEndsABackfill(t *testing.T) {
	for _, edit := range []func(*coordinatorSpec){skipping, paused, func(u *coordinatorSpec) { u.autostartDisabled = true }} {
		f := newFixture(t)
		f.missingInputs[atHour(-8)], f.missingInputs[atHour(-7)], f.missingInputs[atHour(-5)] = true, true, true
		f.apply([]coordinatorSpec{newHourly("a", edit)})
		_, err := f.backfill(-9, -4)
		f.requireNoError(err)
		f.apply([]coordinatorSpec{newHourly("a", edit)}, "has the unfinished backfill")
		if status := f.getStatus(); len(status.Backfills) != 1 {
			t.Errorf("the status is %+v", status)
		}
		f.apply([]coordinatorSpec{newHourly("a", edit, changed)}, "is updated too")
		delete(f.missingInputs, atHour(-8))
		f.advanceHours(0.5)
		f.apply(nil, "ends, without its runs")
		clear(f.missingInputs)
		f.advanceHours(1)
		f.assertRunTimes("a", "-9v1 -8v2 -6v1")
	}
}

func TestRerunOfAnEndedJobRunsTheDeployedRelease(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply([]coordinatorSpec{newHourly("a", every("2h"))})
	fixed := []coordinatorSpec{newHourly("a", every("2h"), changed)}
	f.apply(fixed)
	_, err := f.rerun(Selection{From: atHour(-2), To: atHour(-1)})
	f.requireNoError(err)
	f.assertRunTimes("a", "-3v1 -2v1 -2v2 -1v1 0v1")
	f.assertNoChanges(fixed)
}

func TestRerunOfAKilledJobKeepsItsRemainingTimesDue(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].Actions[0].Status = oozie.Failed
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	runs, err := f.rerun(Selection{Failed: true})
	if err != nil || len(runs) != 1 || !f.getStatus().NeedsApply {
		t.Fatalf("the rerun returned %+v, %v", runs, err)
	}
	clear(f.missingInputs)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.assertRunHours("a", -3, -3, -2, -1, 0, 1)
}

func TestLaterRunSupersedesAFailure(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].Actions[0].Status, f.Jobs[0].Actions[1].Status = oozie.Failed, oozie.Failed
	f.advanceHours(0.25)
	_, err := f.backfill(-4, -2)
	f.requireNoError(err)
	f.Jobs[1].Actions[0].Status = oozie.Failed
	if failures := f.getStatus().Failures; len(failures) != 2 {
		t.Errorf("the failures are %+v, expected those at -4 and -2", failures)
	}
	_, err = f.rerun(Selection{Failed: true})
	f.requireNoError(err)
	f.assertRunHours("a", -4, -4, -3, -3, -2, -2, -1, 0)
	if failures := f.getStatus().Failures; len(failures) != 0 {
		t.Errorf("the failures are %+v, expected none", failures)
	}
	f.missingInputs[atHour(-3)] = true
	_, err = f.backfill(-3, -2)
	_, rerunErr := f.rerun(Selection{From: atHour(-3), To: atHour(0)})
	if err != nil || rerunErr == nil {
		t.Errorf("a time that is unfinished in a backfill was rerun: %v", errors.Join(err, rerunErr))
	}
}

func TestRerunUpdatesAJobThatEndedDuringItsReplacement(t *testing.T) {
	f := newFixture(t)
	daily := newHourly("a", every("1d"))
	f.apply([]coordinatorSpec{daily})
	f.apply([]coordinatorSpec{daily.with(changed, bundled)})
	_, err := f.rerun(Selection{From: atHour(-3), To: atHour(0)})
	f.requireNoError(err)
	f.assertRunTimes("a", "-3v1 -3v2")
}

func TestUnfinishedRunOfAnotherJobPreventsARerun(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	instance := release.Identity{Address: "coordinator.a"}
	f.requireNoError(f.reconciler.CheckNoUnfinishedRun(t.Context(), instance, "other", atHour(-2)))
	f.requireNoError(f.reconciler.CheckNoUnfinishedRun(t.Context(), instance, firstJobID, atHour(-1)))
	err := f.reconciler.CheckNoUnfinishedRun(t.Context(), instance, "other", atHour(-1))
	if expected := "`howdah job kill " + firstJobID + "@3`"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("the error is %v, expected %s", err, expected)
	}
}

func TestBackfillSupersedesAFailureUnderTheOldTiming(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].Actions[0].Status = oozie.Failed
	f.apply([]coordinatorSpec{newHourly("a", func(u *coordinatorSpec) { u.start = atHour(-2.75) })})
	b, err := f.backfill(-3, -1)
	f.requireNoError(err)
	runs, err := f.rerun(Selection{Failed: true})
	if b.Runs.Count != 2 || b.SucceededCount != 1 || len(runs) != 0 || err != nil {
		t.Errorf("the backfill is %+v, and --failed returned %+v, %v", b, runs, err)
	}
}

func TestWorkflowStatusDropsAFailureThatABackfillHasFixed(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	action := f.Jobs[0].Actions[0]
	history := func(context.Context, release.Address, int) ([]Run, error) {
		return []Run{{JobID: action.WorkflowID, Status: oozie.Killed, ParentID: action.ID}}, nil
	}
	countFailures := func() int {
		isWorkflow := func(address release.Address) bool { return address == "workflow.a" }
		statuses, err := f.reconciler.ListStatuses(t.Context(), f.deployed, isWorkflow, history, f.now)
		f.requireNoError(err)
		return len(statuses[0].Failures)
	}
	before := countFailures()
	_, err := f.backfill(-3, -2)
	f.requireNoError(err)
	if after := countFailures(); before != 1 || after != 0 {
		t.Errorf("status has %d failures before the backfill and %d after it, expected 1 and 0", before, after)
	}
}

func TestStoredSecretsAreThoseOfTheLatestApply(t *testing.T) {
	f := newFixture(t)
	specs := []coordinatorSpec{newHourly("a", func(u *coordinatorSpec) { u.secret = true })}
	for _, f.password = range []string{"first-secret", "second-secret"} {
		f.apply(specs)
	}
	values, err := f.reconciler.ReadStoredSecrets(t.Context(), f.deployed.Coordinators()[0])
	if err != nil || values["password"] != "second-secret" {
		t.Errorf("got %v, %v, expected the second secret", values, err)
	}
}
