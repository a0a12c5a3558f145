package schedule

import (
	"context"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/oozie/oozietest"
)

func TestPurgeOfAnEndedJobThatWasKilledIsReported(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply(nil)
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	f.advanceHours(0.25)
	f.Purge()
	plan := f.apply([]coordinatorSpec{newHourly("a")}, "no apply saw it finish")
	if unverified := plan.Changes[0].Unverified; !unverified.First.Equal(atHour(-1)) || unverified.Count != 2 {
		t.Errorf("the plan reports %+v as unverified, expected the 2 times from the waiting run on", unverified)
	}
}

func TestPurgeOfAJobThatHadStartedEveryRunIsNoChange(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply(nil)
	f.advanceHours(0.25)
	f.Purge()
	f.assertNoChanges(nil)
}

// clearJobIDs changes the ledger to what a crash directly after each submission leaves.
func (f *fixture) clearJobIDs() {
	l, err := readLedger(f.t.Context(), f.files)
	f.requireNoError(err)
	writer := &recorder{files: f.files, ledger: l}
	f.requireNoError(writer.record(f.t.Context(), func() {
		for _, j := range l.listJobs() {
			j.ID = ""
		}
	}))
}

func TestPurgedJobWithoutARecordedIDIsNotRepeated(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.clearJobIDs()
	f.requireNoError(f.Kill(t.Context(), firstJobID))
	f.advanceHours(168.25)
	f.Purge()
	f.requireErrorContains("no record of which of its 172 times", newHourly("a"))
	f.apply([]coordinatorSpec{newHourly("a", func(u *coordinatorSpec) { u.catchUp = release.CatchUpSkip })}, "skipped=172")
	f.advanceHours(1)
	f.assertRunHours("a", -3, -2, -1, 0, 169)
}

func TestRunThatWasKilledByOtherMeansStaysCancelledAfterItsJobEnds(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	_, err := f.KillActions(t.Context(), firstJobID, []int{3})
	f.requireNoError(err)
	f.Purge() // The job keeps only the cancelled run, so Oozie reports it as KILLED once it ends.
	f.apply(nil)
	clear(f.missingInputs)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.advanceHours(1)
	f.assertRunHours("a", -3, -2, 0, 1)
}

func TestRejectedSubmissionIsNeverTakenForAPurge(t *testing.T) {
	f := newFixture(t)
	plan, err := f.plan(newHourly("a"))
	f.requireNoError(err)
	f.reconciler.Oozie = rejectingServer{f.Server}
	if err := f.applyPlan(plan); err == nil {
		t.Fatal("the apply succeeded, expected the server's error")
	}
	f.connect()
	f.advanceHours(168.25)
	f.apply([]coordinatorSpec{newHourly("a")}, "catch-up=172")
}

// rejectingServer rejects every submission.
type rejectingServer struct{ *oozietest.Server }

func (rejectingServer) Submit(context.Context, map[string]string) (string, error) {
	return "", &oozie.Error{Code: "E0803"}
}
