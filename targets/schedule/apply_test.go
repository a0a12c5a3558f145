package schedule

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func TestStartInThePast(t *testing.T) {
	f := newFixture(t)
	f.requireErrorContains("4 times from 2027-03-09T21:00Z", newHourly("a", func(u *coordinatorSpec) {
		u.catchUp = release.CatchUpUnset
	}))
	f.apply([]coordinatorSpec{newHourly("a"), newHourly("b", skipping)}, `start coordinator.a: [] drift=[] catch-up=4`,
		`start coordinator.b: [] drift=[] catch-up=0 skipped=4`)
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v1")
	f.assertRunTimes("b", "1v1")
}

func TestUpdateReachesEveryRunThatHasNotStarted(t *testing.T) {
	f := newFixture(t)
	f.missingInputs[atHour(-2)], f.missingInputs[atHour(0)] = true, true
	f.apply([]coordinatorSpec{newHourly("a")})
	f.apply([]coordinatorSpec{newHourly("a", changed)}, "update coordinator.a")
	clear(f.missingInputs)
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v2 -1v1 0v2 1v2")
	f.assertJobCount(1)
	expected := f.deploy([]coordinatorSpec{newHourly("a",
		changed)}).Application("coordinator.a").PinnedCopies()["workflow.a"]
	if reachableFiles, err := f.reconciler.ListReachableFiles(t.Context()); err != nil ||
		!slices.Equal(reachableFiles, []string{expected}) {
		t.Errorf("the job reaches %v, %v", reachableFiles, err)
	}
}

func TestReplace(t *testing.T) {
	f := newFixture(t)
	f.runningJobs = cluster.AllowRunning
	f.missingInputs[atHour(-1)] = true
	f.apply([]coordinatorSpec{newHourly("a")})
	plan := f.apply([]coordinatorSpec{newHourly("a", changed, every("30m"), skipping)}, "replace coordinator.a",
		"every 1h becomes every 30m, which forces")
	if change := plan.Changes[0]; !change.Before[0].Equal(atHour(1)) || !change.After[0].Equal(atHour(0.5)) {
		t.Errorf("next runs: %v, then %v", change.Before, change.After)
	}
	f.apply([]coordinatorSpec{newHourly("a", every("30m"), func(u *coordinatorSpec) { u.version = "3" })})
	clear(f.missingInputs)
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v3 0v1 0.5v3 1v3")
}

func TestDailyJobRunsOnceADayWhenItsHourMoves(t *testing.T) {
	f := newFixture(t)
	daily := func(hour float64) []coordinatorSpec {
		return []coordinatorSpec{newHourly("a", every("1d"), func(u *coordinatorSpec) { u.start = atHour(hour - 24) })}
	}
	f.apply(daily(2))
	f.advanceHours(12)
	f.apply(daily(22), "start becomes")
	f.advanceHours(24)
	f.apply(daily(5), "catch-up=1")
	f.advanceHours(24)
	f.assertRunTimes("a", "-22v1 2v1 29v1 53v1")
}

func TestMonthEndIsKeptAfterAShortMonth(t *testing.T) {
	f := newFixture(t)
	f.advanceHours(24 * 25)
	instances := []coordinatorSpec{newHourly("a", bundled, every("1mo"), skipping, func(u *coordinatorSpec) {
		u.start = time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)
	})}
	f.apply(instances)
	var days []int
	for range 12 {
		f.advanceHours(24 * 10)
		f.assertNoChanges(instances)
	}
	for _, m := range f.listRunRecords() {
		days = append(days, m.time.Day())
	}
	if !slices.Equal(days, []int{30, 31, 30, 31}) {
		t.Errorf("it ran on days %v", days)
	}
}

func TestPauseAndResume(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a"), newHourly("b", skipping), newHourly("c", paused)},
		"coordinator.c is paused")
	f.apply([]coordinatorSpec{newHourly("a", paused), newHourly("b", skipping, paused)}, "pause coordinator.a")
	f.advanceHours(2)
	f.apply([]coordinatorSpec{newHourly("a", paused, changed), newHourly("b", skipping, paused)})
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1")
	f.apply([]coordinatorSpec{newHourly("a", changed), newHourly("b", skipping)},
		"resume coordinator.a: [] drift=[] catch-up=2", "skipped=2")
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v2 2v2 3v2")
	f.assertRunTimes("b", "3v1")
	f.assertRunTimes("c", "")
}

func TestStopAndRestart(t *testing.T) {
	f := newFixture(t)
	keep := func(u *coordinatorSpec) { u.preventDestroy = true }
	f.missingInputs[atHour(0)] = true
	f.apply([]coordinatorSpec{newHourly("a", keep)})
	f.requireErrorContains("prevent_destroy, and this plan would stop it")
	f.requireErrorContains("would replace it (every 1h becomes every 2h)", newHourly("a", keep, every("2h")))
	f.apply([]coordinatorSpec{newHourly("a")}, "prevent_destroy becomes false")
	f.apply(nil, "stop coordinator.a")
	clear(f.missingInputs)
	f.advanceHours(2)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1")
	f.Jobs = nil // Oozie purges it.
	f.apply([]coordinatorSpec{newHourly("a")}, "catch-up=2")
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v1 2v1")
}

func TestEndMoves(t *testing.T) {
	f := newFixture(t)
	until := func(hour float64) []coordinatorSpec {
		return []coordinatorSpec{newHourly("a", func(u *coordinatorSpec) { u.end = atHour(hour) })}
	}
	f.apply(until(5))
	f.apply(until(2), "end 2027-03-10T05:00Z becomes 2027-03-10T02:00Z")
	f.advanceHours(3)
	f.assertNoChanges(until(2))
	f.apply(until(6), "has reached its end", "catch-up=2")
	f.apply(until(-1))
	f.advanceHours(3)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v1 2v1 3v1")
}

func TestDrift(t *testing.T) {
	for desiredInstance, modifyJob := range map[string]func(*fixture) error{
		"is KILLED":    func(f *fixture) error { return f.Kill(t.Context(), "0-oozie-C") },
		"is SUSPENDED": func(f *fixture) error { f.Jobs[0].Status = oozie.Suspended; return nil },
		"was paused from": func(f *fixture) error {
			return f.Change(t.Context(), "0-oozie-C", "pausetime=2027-03-10T00:30Z")
		},
		"paused from 2027-03-11": func(f *fixture) error {
			return f.Change(t.Context(), "0-oozie-C", "pausetime=2027-03-11T00:30Z")
		},
		"end was changed": func(f *fixture) error {
			return f.Change(t.Context(), "0-oozie-C", "endtime=2027-03-10T00:30Z")
		},
		"changed to 2027-03-11": func(f *fixture) error {
			return f.Change(t.Context(), "0-oozie-C", "endtime=2027-03-11T00:30Z")
		},
		"concurrency was changed": func(f *fixture) error { return f.Change(t.Context(), "0-oozie-C", "concurrency=0") },
		"property queue": func(f *fixture) error {
			f.Jobs[0].Conf["queue"], f.Jobs[0].Concurrency = "x", 0
			return nil
		},
	} {
		t.Run(desiredInstance, func(t *testing.T) {
			f := newFixture(t)
			f.apply([]coordinatorSpec{newHourly("a")})
			saved, err := f.plan(newHourly("a", changed))
			f.requireNoError(errors.Join(err, modifyJob(f)))
			if err := f.applyPlan(saved); !errors.Is(err, ErrStale) {
				t.Fatalf("the earlier plan returned %v, expected ErrStale", err)
			}
			f.advanceHours(2)
			f.apply([]coordinatorSpec{newHourly("a")}, desiredInstance)
			f.advanceHours(1)
			f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v1 2v1 3v1")
		})
	}
}

func TestBundleMembers(t *testing.T) {
	f := newFixture(t)
	a, b, c := newHourly("a", bundled), newHourly("b", bundled), newHourly("c", bundled, skipping)
	f.apply([]coordinatorSpec{a, b})
	f.apply([]coordinatorSpec{a.with(changed), b}, "update coordinator.a")
	f.assertJobCount(2)
	f.advanceHours(1)
	f.apply([]coordinatorSpec{a.with(changed), b, c}, "its bundle is replaced, because of coordinator.c")
	f.advanceHours(1)
	f.apply([]coordinatorSpec{a.with(changed), c}, "stop coordinator.b")
	f.assertJobCount(5)
	f.advanceHours(1)
	f.apply([]coordinatorSpec{newHourly("a"), c}, "it leaves bundle.b")
	f.advanceHours(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v2 2v2 3v2 4v1")
	f.assertRunTimes("b", "-3v1 -2v1 -1v1 0v1 1v1 2v1")
	f.assertRunTimes("c", "2v1 3v1 4v1")
}

func TestBundleBeforeKickOff(t *testing.T) {
	f := newFixture(t)
	f.password = "S1"
	a := newHourly("a", bundled, func(u *coordinatorSpec) { u.kickOff, u.secret = atHour(1), true })
	f.apply([]coordinatorSpec{a})
	f.assertJobCount(0)
	f.password = ""
	f.apply([]coordinatorSpec{a.with(changed)}, "replace coordinator.a")
	f.advanceHours(1)
	f.assertNoChanges([]coordinatorSpec{a.with(changed)})
	f.assertRunTimes("a", "-3v2S1 -2v2S1 -1v2S1 0v2S1 1v2S1")
}

func TestMoveAndMoveBack(t *testing.T) {
	f := newFixture(t)
	before, after := []coordinatorSpec{newHourly("a", bundled)}, []coordinatorSpec{
		newHourly("z", func(u *coordinatorSpec) { u.runLabel, u.bundle = "a", "y" }),
	}
	f.apply(before)
	f.moves = []release.Move{{From: "coordinator.a", To: "coordinator.z"}, {From: "bundle.b", To: "bundle.y"}}
	f.apply(after, "moved from coordinator.a")
	f.moves = nil
	f.assertNoChanges(after)
	f.apply(before, "moved from coordinator.z")
	f.assertJobCount(1)
}

func TestAdopt(t *testing.T) {
	f := newFixture(t)
	autostartDisabled := newHourly("a", func(u *coordinatorSpec) { u.autostartDisabled = true })
	f.deploy([]coordinatorSpec{newHourly("a")})
	id, err := f.Submit(t.Context(), map[string]string{
		coordinatorPathProperty: fakeRoot + "/coordinators/a/coordinator.xml", "use": "a", "param": "1", "queue": "etl",
	})
	f.requireNoError(err)
	f.apply([]coordinatorSpec{autostartDisabled}, "autostart = false")
	f.requireErrorContains("is already running from this root as 0-oozie-C", newHourly("a"))
	f.requireErrorContains("cannot adopt 9-oozie-C", autostartDisabled.with(func(u *coordinatorSpec) {
		u.adopt = "9-oozie-C"
	}))
	f.reconciler.Target.NamePrefix = "dev-"
	f.apply([]coordinatorSpec{autostartDisabled.with(func(u *coordinatorSpec) { u.adopt = id })}, "does not adopt")
	f.reconciler.Target.NamePrefix = ""
	f.apply([]coordinatorSpec{autostartDisabled.with(func(u *coordinatorSpec) { u.adopt = id })}, "adopts the job")
	f.assertNoChanges([]coordinatorSpec{autostartDisabled})
	f.apply([]coordinatorSpec{autostartDisabled.with(changed)})
	f.advanceHours(1)
	f.assertJobCount(1)
	f.assertRunTimes("a", "-3v1 -2v1 -1v1 0v1 1v2")
}

func TestSecrets(t *testing.T) {
	f := newFixture(t)
	a := newHourly("a", bundled, skipping, func(u *coordinatorSpec) { u.secret = true })
	f.requireErrorContains("set HOWDAH_PARAM_password", a)
	f.password = "S1"
	f.requireErrorContains("password:(sensitive)", a.with(func(u *coordinatorSpec) { u.version = "rejected" }))
	f.apply([]coordinatorSpec{a}, "needs=[password]")
	f.advanceHours(1)
	f.password = "S2"
	f.apply([]coordinatorSpec{a}, "sensitive param password has a new value")
	f.advanceHours(1)
	f.password = ""
	f.apply([]coordinatorSpec{a.with(changed, every("2h"))}, "needs=[]")
	f.advanceHours(1)
	f.assertRunTimes("a", "1v1S1 2v1S2 3v2S2")
}

func TestRejectedDefinitionChangesNoJob(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.requireErrorContains("no file or job was changed", newHourly("a", every("2h")), newHourly("b", func(u *coordinatorSpec) {
		u.version = "rejected"
	}))
	f.assertNoChanges([]coordinatorSpec{newHourly("a")})
}

func TestWithoutOozie(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a"), newHourly("b")})
	f.reconciler.Oozie = nil
	plan := f.apply([]coordinatorSpec{newHourly("a", changed), newHourly("c")}, "a is not checked or updated",
		"b is not stopped", "c is not started, because the target has no oozie_url")
	if !plan.Empty() {
		t.Errorf("changes: %+v", plan.Changes)
	}
}

func TestNewerLedgerIsRejected(t *testing.T) {
	f := newFixture(t)
	f.writeFile(ledgerFile, []byte(`{"format":3,"entries":{}}`))
	f.requireErrorContains("upgrade Howdah", newHourly("a"))
}

func TestExpandToBundles(t *testing.T) {
	r := newFixture(t).deploy([]coordinatorSpec{newHourly("a", bundled), newHourly("b", bundled), newHourly("c")})
	if actual := ExpandToBundles([]release.Address{"coordinator.b"}, r); !slices.Equal(actual,
		[]release.Address{"coordinator.b", "bundle.b", "coordinator.a"}) {
		t.Error(actual)
	}
}

func TestClassicWorkflowIsHeldWhileItsFilesSwitch(t *testing.T) {
	f := newFixture(t)
	classic := func(u *coordinatorSpec) { u.classic = true }
	f.missingInputs[atHour(-2)], f.missingInputs[atHour(0)] = true, true
	f.apply([]coordinatorSpec{newHourly("a", classic)})
	plan, err := f.plan(newHourly("a", classic, changed))
	f.requireNoError(err)
	for _, switched := range []bool{false, true} {
		applier, err := f.prepare(plan)
		f.requireNoError(err)
		restoreConcurrency, err := applier.Hold(t.Context())
		f.requireNoError(err)
		if !switched {
			f.requireNoError(restoreConcurrency())
			continue
		}
		clear(f.missingInputs)
		f.advanceHours(1)
		f.requireNoError(applier.Apply(t.Context()))
	}
	f.assertRunTimes("a", "-3v1 -2v2 -1v1 0v2 1v2")
}

func TestCompare(t *testing.T) {
	f := newFixture(t)
	same := []coordinatorSpec{
		newHourly("same", bundled), newHourly("over", func(u *coordinatorSpec) { u.end = atHour(-1) }),
		newHourly("idle", paused),
	}
	base := f.deploy(append([]coordinatorSpec{newHourly("u", func(u *coordinatorSpec) { u.secret = true }),
		newHourly("r"), newHourly("x"), newHourly("p"), newHourly("q", paused)}, same...))
	desired := f.deploy(append([]coordinatorSpec{
		newHourly("u", changed, func(u *coordinatorSpec) { u.secret = true }), newHourly("r", every("2h")),
		newHourly("n"), newHourly("p", paused), newHourly("q"),
		newHourly("taken", func(u *coordinatorSpec) { u.adopt, u.catchUp = "1-oozie-C", release.CatchUpUnset }),
	}, same...))
	plan, err := Compare(base, desired, f.reconciler.Target, Options{Now: f.now})
	f.requireNoError(err)
	var actual []string
	for _, c := range plan.Changes {
		actual = append(actual, fmt.Sprint(c.Action, " ", c.Address.Label(), " ",
			c.CatchUp.Count+len(c.Drift)+len(c.Needs)))
	}
	if desiredInstance := []string{"start n 4", "pause p 0", "resume q 0", "replace r 0", "update taken 0",
		"update u 0", "stop x 0"}; !slices.Equal(actual, desiredInstance) {
		t.Errorf("got %q", actual)
	}
}
