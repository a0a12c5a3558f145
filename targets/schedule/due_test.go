package schedule

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

const firstJobID = "0-oozie-C"

func TestWaitingRunSurvivesAKill(t *testing.T) {
	for _, edit := range []func(*coordinatorSpec){changed, bundled} {
		f := newFixture(t)
		f.missingInputs[atHour(-2)], f.missingInputs[atHour(0)] = true, true
		f.apply([]coordinatorSpec{newHourly("a", edit)})
		f.requireNoError(f.Kill(t.Context(), firstJobID))
		f.advanceHours(2)
		f.apply([]coordinatorSpec{newHourly("a", edit, skipping)}, "is KILLED", "catch-up=2 skipped=2")
		clear(f.missingInputs)
		f.advanceHours(1)
		f.assertRunHours("a", -3, -2, -1, 0, 3)
	}
}

func TestCancelledRunDoesNotSurviveAKill(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-2)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	_, err := f.KillActions(t.Context(), firstJobID, []int{2})
	f.requireNoError(errors.Join(err, f.reconciler.RecordKill(t.Context(), firstJobID+"@2"), f.Kill(t.Context(), firstJobID)))
	clear(f.missingInputs)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.assertRunHours("a", -3, -1, 0, 1)
}

func TestPurgeAfterARecordedKillLosesNothing(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-2)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.requireNoError(errors.Join(f.Kill(t.Context(), firstJobID), f.reconciler.RecordKill(t.Context(), firstJobID)))
	f.Jobs = nil
	clear(f.missingInputs)
	f.advanceHours(2)
	f.apply([]coordinatorSpec{newHourly("a")}, "Oozie no longer knows job 0-oozie-C", "catch-up=3")
	f.assertRunHours("a", -3, -2, -1, 0, 1, 2, 3)
}

func TestPurgeAfterAnUnrecordedKillNeedsAChoice(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.Jobs = nil
	f.advanceHours(1)
	f.requireErrorContains("no record of which of its 6 times", newHourly("a"))
	f.apply([]coordinatorSpec{newHourly("a", skipping)}, "skipped=6")
	f.assertNoChanges([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.assertRunHours("a", -3, -2, -1, 0, 1, 3)
}

func TestPurgedRunsOfALiveJobAreNotRepeated(t *testing.T) {
	for name, interrupt := range map[string]func(*fixture){
		"pause": func(f *fixture) { f.apply([]coordinatorSpec{newHourly("a", every("1d"), paused)}) },
		"kill":  func(f *fixture) { f.requireNoError(f.Kill(t.Context(), firstJobID)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply([]coordinatorSpec{newHourly("a", every("1d"))})
			f.advanceHours(24)
			f.Jobs[0].Actions = nil
			interrupt(f)
			f.apply([]coordinatorSpec{newHourly("a", every("1d"), bundled)})
			f.advanceHours(24)
			f.assertRunHours("a", -3, 21, 45)
		})
	}
}

func TestLateSavedPlanSkipsTheTimesThatHavePassed(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a", skipping)})
	plan, err := f.plan(newHourly("a", skipping, every("30m")), newHourly("b", skipping))
	f.advanceHours(2)
	f.requireNoError(errors.Join(err, f.applyPlan(plan)))
	f.advanceHours(1)
	f.assertRunHours("a", 1, 2, 2.5, 3)
	f.assertRunHours("b", 3)

	f.apply([]coordinatorSpec{newHourly("b", skipping, paused)})
	plan, err = f.plan(newHourly("b", skipping))
	f.requireNoError(err)
	f.advanceHours(2)
	if err := f.applyPlan(plan); !errors.Is(err, ErrStale) {
		t.Errorf("a late plan that resumes returned %v, expected ErrStale", err)
	}
}

func TestHourlyRunMovesWithinItsHour(t *testing.T) {
	f := newFixture(t)
	startAt := func(hour float64) []coordinatorSpec {
		return []coordinatorSpec{newHourly("a", func(u *coordinatorSpec) { u.start = atHour(hour) })}
	}
	f.apply(startAt(-1))
	f.apply(startAt(-0.5), "start becomes")
	f.apply(startAt(-0.25), "start becomes")
	f.advanceHours(1.5)
	f.apply(nil)
	f.apply(startAt(-1), "catch-up=1")
	f.advanceHours(1)
	f.assertRunHours("a", -1, 0, 1, 2)
}

func TestReplacementTakesOverWaitingRuns(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)], f.missingInputs[atHour(0)] = true, true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply([]coordinatorSpec{newHourly("a", bundled, skipping)}, "replace coordinator.a")
	f.assertJobCount(2)
	if old, successor := f.Jobs[0], f.Jobs[1]; old.Status != oozie.Succeeded || !successor.Start.Equal(atHour(-1)) {
		t.Errorf("the old job is %s, and its successor starts at %s", old.Status, successor.Start)
	}
	clear(f.missingInputs)
	f.advanceHours(1)
	f.assertRunHours("a", -3, -2, -1, 0, 1)
}

func TestReplacementRejectsOrWaitsForOtherUnfinishedRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.missingInputs[atHour(-1)] = true
		f.apply([]coordinatorSpec{newHourly("a")})
		f.requireErrorContains("0-oozie-C@3 (coordinator.a, 2027-03-09T23:00Z, waiting)", newHourly("a", every("30m")))
		f.assertNoChanges([]coordinatorSpec{newHourly("a")})

		f.Jobs[0].Actions[2].Status = oozie.Running
		f.requireErrorContains("running); --wait waits", newHourly("a", every("30m")))
		f.assertNoChanges([]coordinatorSpec{newHourly("a")})

		f.runningJobs = cluster.WaitForRunning
		time.AfterFunc(time.Hour, func() {
			f.requireNoError(f.Call(func() error {
				f.assertJobCount(1)
				f.Jobs[0].Actions[2].Status = oozie.Succeeded
				return nil
			}))
		})
		f.apply([]coordinatorSpec{newHourly("a", every("30m"))})
		f.assertJobCount(2)
	})
}

func TestRenameThatWouldRepeatHistoryIsRejected(t *testing.T) {
	const movedBlock = "moved {\n    from = coordinator.a\n    to   = coordinator.z\n  }"
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	renamed := newHourly("z", func(u *coordinatorSpec) { u.runLabel = "a" })
	f.requireErrorContains(movedBlock, renamed)
	f.requireErrorContains(movedBlock, renamed.with(func(u *coordinatorSpec) { u.catchUp = release.CatchUpUnset }))
	f.apply(nil)
	f.advanceHours(1)
	f.requireErrorContains(movedBlock, renamed)
	f.moves = []release.Move{{From: "coordinator.a", To: "coordinator.z"}}
	f.apply([]coordinatorSpec{renamed, newHourly("unrelated")})
	f.assertRunHours("a", -3, -2, -1, 0, 1)
}

func TestJobOfAnotherUserIsNotChanged(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].User = "alice"
	f.assertNoChanges([]coordinatorSpec{newHourly("a")})
	for _, edit := range []func(*coordinatorSpec){changed, every("2h"), paused} {
		if _, err := f.plan(newHourly("a", edit)); err == nil {
			t.Error("the plan changes a job of another user")
		}
	}
	f.requireErrorContains("job 0-oozie-C belongs to alice, and this command runs as etl")
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	f.apply([]coordinatorSpec{newHourly("a", changed)})
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v2")
}

func TestStatusShowsAHeldJob(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].Concurrency = 0
	if status := f.getStatus(); !status.Held || status.State != StateHeld || !status.Next.IsZero() {
		t.Errorf("the status is %+v", status)
	}
}

func TestRetimeAfterSkippedTimesKeepsThePeriod(t *testing.T) {
	f := newFixture(t)
	startAt := func(hour float64) []coordinatorSpec {
		return []coordinatorSpec{newHourly("a", skipping, func(u *coordinatorSpec) { u.start = atHour(hour) })}
	}
	f.apply(startAt(-1.25), "skipped=2")
	f.apply(startAt(-1), "catch-up=1")
	f.advanceHours(1)
	f.assertRunHours("a", 0, 1)
}

func TestRemovalOfAPurgedJobCountsItsUnknownTimes(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	f.Purge()
	f.advanceHours(2)
	f.apply(nil, "Oozie no longer knows job", "skipped=6")
}

func TestKillOfAnEndedJobIsRecordedWithoutAStep(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply(nil)
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	if plan := f.apply(nil); !plan.Empty() || !plan.NeedsRecord {
		t.Fatalf("the plan is %+v, expected only a record", plan)
	}
	f.requireNoError(f.reconciler.RecordProgress(t.Context()))
	f.Purge()
	clear(f.missingInputs)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.assertRunHours("a", -3, -2, -1, 0)
}

func TestBundleOfEndedJobsIsManaged(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a", bundled)})
	f.apply(nil)
	if isManaged, err := f.reconciler.ManagesJob(t.Context(), f.Bundles[0].ID); !isManaged {
		t.Errorf("a kill of the bundle would not be recorded: %v", err)
	}
}

func TestRemovalOfATwinIsNoRenameOfAScheduleWithItsOwnHistory(t *testing.T) {
	f := newFixture(t)
	a, b := newHourly("a"), newHourly("b")
	f.apply([]coordinatorSpec{a, b})
	f.requireNoError(f.Kill(t.Context(), f.getStatus().ID))
	f.advanceHours(2)
	// In the deployed release, both coordinators have the same workflow, times and properties.
	f.deployed = f.compile(strings.NewReplacer("workflow.b", "workflow.a", `use = "b"`, `use = "a"`).
		Replace(f.formatProject([]coordinatorSpec{a, b})))
	f.apply([]coordinatorSpec{a}, "catch-up=2")
}
