package deploy

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// mixedScenario is an apply with every kind of change: additions, changes and removals in
// both layouts, a manual edit, a foreign file, and an application that becomes unshared.
type mixedScenario struct {
	old, desired *release.Release
	start        *storetest.Memory
	// recovered contains a recoveryKey for each recovery that has been checked.
	recovered *sync.Map
}

func newMixedScenario(t *testing.T) mixedScenario {
	large := strings.Repeat("x", maxPackedSize+1)
	m := mixedScenario{
		old: compileWorkflows(newPinnedWorkflow("changed", "1"), newPinnedWorkflow("edited", "1"),
			newPinnedWorkflow("gone", "1"), newPinnedWorkflow("kept", "1"), newPinnedWorkflow("secret", "s1"),
			newClassicWorkflow("classic", "c1"), newClassicWorkflow("classic_gone", large)),
		desired: compileWorkflows(newPinnedWorkflow("changed", "2"), newPinnedWorkflow("edited", "2"),
			newPinnedWorkflow("kept", "1"), newPinnedWorkflow("new", "1"), newPinnedWorkflow("adopted", "1"),
			makeUnshared(newPinnedWorkflow("secret", "s2")), newClassicWorkflow("classic", "c2")),
		start: storetest.NewMemory(), recovered: &sync.Map{},
	}
	f := newFixtureOn(t, m.start)
	f.deploy(m.old)
	f.writeFile("workflows/edited/workflow.xml", "# hand edit\n")
	f.writeFile("workflows/adopted/workflow.xml", "# foreign\n")
	f.writeFile("workflows/bystander/workflow.xml", "# bystander\n")
	return m
}

// assertConsistent checks that each definition is the old or the new one, that it refers only
// to files which exist, and that no pinned application is missing.
func (m mixedScenario) assertConsistent(f fixture) {
	f.t.Helper()
	files, old, desired := f.listFiles("."), indexFiles(m.old), indexFiles(m.desired)
	for name := range files {
		if !strings.HasSuffix(name, "/workflow.xml") {
			continue
		}
		definition := f.readFile(name)
		if strings.HasPrefix(definition, "# ") && strings.Count(definition, "\n") == 1 {
			continue // newMixed wrote this one.
		}
		namedFiles := listNamedFiles(name, definition)
		digest := release.Sum([]byte(definition))
		if len(namedFiles) == 0 || digest != old[name].Digest && digest != desired[name].Digest {
			f.t.Fatalf("%s is neither old nor new: %q", name, definition)
		}
		for _, named := range namedFiles {
			if digest := release.Sum([]byte(f.readFile(named))); digest != old[named].Digest &&
				digest != desired[named].Digest {
				f.t.Fatalf("%s is neither old nor new", named)
			}
		}
	}
	for name := range old {
		if _, isRetained := desired[name]; isRetained && files[name].Name == "" {
			f.t.Fatalf("%s is missing", name)
		}
	}
}

// recoveryKey is everything that the result of assertConverges depends on.
type recoveryKey struct {
	store   release.Digest
	release *release.Release
}

// assertConverges applies r after a fault, and checks that no file was lost. Most faults leave the store in the
// same state as another one, so it checks each state once.
func (m mixedScenario) assertConverges(f fixture, r *release.Release) {
	f.t.Helper()
	if _, isChecked := m.recovered.LoadOrStore(recoveryKey{f.digestStore(), r}, true); isChecked {
		return
	}
	ctx := f.t.Context()
	_, err := f.Unlock(ctx, "")
	f.requireNoError(err)
	plan := f.plan(r)
	for _, change := range plan.Changes {
		for _, file := range change.Files {
			isManualEdit := file.Source == "workflow.xml" &&
				(change.Address == "workflow.edited" || change.Address == "workflow.adopted")
			if file.Cause != "" && file.Cause != Interrupted && !isManualEdit {
				f.t.Fatalf("a file of the interrupted apply is reported as drift: %s", summarizePlan(plan))
			}
		}
	}
	f.apply(plan)
	f.assertDeployed(r)
	if r == m.desired {
		assertNotPublic(f, "of secret", "s1", "s2")
	}
	_, err = f.CollectGarbage(ctx, 5, false)
	f.requireNoError(err)
	texts, desiredFiles := map[string]bool{}, indexFiles(r)
	for name := range f.listFiles(".") {
		texts[f.readFile(name)] = true
		if _, isDesired := desiredFiles[name]; strings.HasPrefix(name, "workflows/") && !isDesired &&
			strings.Count(f.readFile(name), "\n") != 1 {
			f.t.Fatalf("%s was not removed", name)
		}
	}
	if !texts["# hand edit\n"] || !texts["# foreign\n"] ||
		f.readFile("workflows/bystander/workflow.xml") != "# bystander\n" {
		f.t.Fatal("a manual edit or a foreign file is lost")
	}
	f.apply(f.requirePlan(f.PlanRollback(ctx, 1, nil)))
	f.assertDeployed(m.old)
}

// randomNamePattern matches the name of a staged file, and the id of a lock in a path or in its document.
var randomNamePattern = regexp.MustCompile(`(staging/)\w+|(claim-)\w+(?:/\w+)?|(lock/|"id":")\w+`)

// digestStore returns a digest of the paths, modes and content of the store's files and directories. It omits
// random names, and of each stamp in a manifest includes only whether the file still has it.
func (f fixture) digestStore() release.Digest {
	entries := f.listEntries(".")
	var lines []string
	for name, info := range entries {
		text := ""
		if !info.Dir {
			text = f.readFile(name)
		}
		if before, rest, found := strings.Cut(text, `"stamps":{`); found {
			stamps, after, _ := strings.Cut(rest, "}")
			for pair := range strings.SplitSeq(strings.ReplaceAll(stamps, `"`, ""), ",") {
				file, stamp, _ := strings.Cut(pair, ":")
				before += fmt.Sprintln(file, entries[file].Stamp == stamp)
			}
			text = before + after
		}
		if randomNamePattern.MatchString(name) {
			name, text = randomNamePattern.ReplaceAllString(name, "$1$2$3"), randomNamePattern.ReplaceAllString(text,
				"$3")
		}
		lines = append(lines, fmt.Sprintln(name, info.Dir, info.Private, crc32.ChecksumIEEE([]byte(text))))
	}
	slices.Sort(lines)
	return release.Sum([]byte(strings.Join(lines, "")))
}

var errInjected = errors.New("injected")

// fault fails a call. proceed makes the call, and stop cancels the apply.
type fault struct {
	name string
	// isPermanent faults fail every later call too, as a crash does. The apply must recover from transient ones.
	isPermanent, isTransient bool
	inject                   func(proceed func() error, stop func()) error
}

func failAfter(err error) func(func() error, func()) error {
	return func(proceed func() error, _ func()) error {
		_ = proceed()
		return err
	}
}

func failBefore(err error) func(func() error, func()) error {
	return func(func() error, func()) error { return err }
}

var faults = []fault{
	{name: "error before", inject: failBefore(errInjected)},
	{name: "error after", inject: failAfter(errInjected)},
	{name: "crash", isPermanent: true, inject: failAfter(errInjected)},
	{name: "lost request", isTransient: true, inject: failBefore(store.ErrUnavailable)},
	{name: "lost reply", isTransient: true, inject: failAfter(store.ErrUnavailable)},
	{name: "interrupt", inject: func(proceed func() error, stop func()) error {
		stop()
		return proceed()
	}},
}

// run calls do with a store whose call number faultIndex has the fault. It returns the number of calls made.
func (f fault) run(
	t *testing.T, s store.Store, faultIndex int64, do func(context.Context, fixture) error,
) (int64, error) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var calls atomic.Int64
	faulty := storetest.Intercept(s, func(_ storetest.Call, proceed func() error) error {
		switch n := calls.Add(1); {
		case n == faultIndex:
			return f.inject(proceed, stop)
		case n > faultIndex && f.isPermanent:
			return errInjected
		}
		return proceed()
	})
	err := do(ctx, newFixtureOn(t, store.WithRetries(faulty,
		store.RetryPolicy{FirstContactTimeout: time.Minute, OutageTimeout: time.Minute})))
	return calls.Load(), err
}

func planAndApply(r *release.Release) func(context.Context, fixture) error {
	return func(ctx context.Context, f fixture) error {
		plan, err := f.Plan(ctx, r, Scope{})
		if err == nil {
			_, err = f.Apply(ctx, plan, cluster.RejectRunning)
		}
		return err
	}
}

func TestFaultAtEveryCall(t *testing.T) {
	t.Parallel()
	m := newMixedScenario(t)
	total, err := fault{}.run(t, m.start.Clone(), -1, planAndApply(m.desired))
	if err != nil || total < 100 {
		t.Fatalf("the apply made %d calls: %v", total, err)
	}
	t.Logf("%d kinds of fault at each of %d calls", len(faults), total)
	for _, injected := range faults {
		t.Run(injected.name, func(t *testing.T) {
			t.Parallel()
			for faultIndex := int64(1); faultIndex <= total; faultIndex++ {
				t.Run(fmt.Sprint(faultIndex), func(t *testing.T) {
					s := m.start.Clone()
					f := newFixtureOn(t, s)
					if _, err := injected.run(t, s, faultIndex, planAndApply(m.desired)); injected.isTransient {
						f.requireNoError(err)
					}
					if holder, _ := f.GetLockHolder(t.Context()); holder != nil &&
						(injected.isTransient || injected.name == "interrupt") {
						t.Fatal("the lock was not released")
					}
					m.assertConsistent(f)
					if injected.isPermanent { // The source may also be reverted before the next apply.
						m.assertConverges(newFixtureOn(t, s.Clone()), m.old)
					}
					m.assertConverges(f, m.desired)
				})
			}
		})
	}
}

func TestConsecutiveCrashes(t *testing.T) {
	t.Parallel()
	m, crash := newMixedScenario(t), faults[2]
	third := compileWorkflows(newPinnedWorkflow("changed", "3"), newPinnedWorkflow("edited", "3"),
		newPinnedWorkflow("kept", "1"), newPinnedWorkflow("other", "1"), newPinnedWorkflow("secret",
			"s1"), newClassicWorkflow("classic", "c3"))
	for faultIndex := int64(60); faultIndex < 220; faultIndex += 3 {
		s := m.start.Clone()
		f := newFixtureOn(t, s)
		for _, r := range []*release.Release{m.desired, third} {
			_, _ = crash.run(t, s, faultIndex, planAndApply(r))
			_, err := f.Unlock(t.Context(), "")
			f.requireNoError(err)
		}
		m.assertConverges(f, m.desired)
	}
}

func TestSavedPlanResumesAfterItsOwnCrash(t *testing.T) {
	t.Parallel()
	m, file := newMixedScenario(t), filepath.Join(t.TempDir(), "plan")
	planner := newFixtureOn(t, m.start)
	planner.requireNoError(planner.plan(m.desired).Save(file))
	saved, err := OpenPlan(file)
	planner.requireNoError(err)
	defer saved.Close()
	for faultIndex, committed := int64(1), false; !committed; faultIndex++ {
		s := m.start.Clone()
		_, _ = faults[2].run(t, s, faultIndex, func(ctx context.Context, f fixture) error {
			_, err := f.Apply(ctx, saved.Plan, cluster.RejectRunning)
			return err
		})
		f := newFixtureOn(t, s)
		_, err := f.Unlock(t.Context(), "")
		f.requireNoError(err)
		committed = f.readManifest().Number == 2
		if !committed {
			f.apply(saved.Plan)
		}
		f.assertDeployed(m.desired)
		m.assertConverges(f, m.desired)
	}
}

func TestFaultAtEveryCallOfGC(t *testing.T) {
	t.Parallel()
	start := storetest.NewMemory()
	for version := range 4 {
		newFixtureOn(t, start).deploy(compileWorkflows(newPinnedWorkflow("a", fmt.Sprint(version)),
			makeUnshared(newClassicWorkflow("b", fmt.Sprint("b", version)))))
	}
	collect := func(ctx context.Context, f fixture) error {
		_, err := f.CollectGarbage(ctx, 2, false)
		return err
	}
	clean := start.Clone()
	total, _ := fault{}.run(t, clean, -1, collect)
	for faultIndex := int64(1); faultIndex <= total; faultIndex++ {
		s := start.Clone()
		_, _ = faults[2].run(t, s, faultIndex, collect)
		f := newFixtureOn(t, s)
		_, err := f.Unlock(t.Context(), "")
		f.requireNoError(errors.Join(err, collect(t.Context(), f)))
		if actual, expected := f.listFiles("."), newFixtureOn(t, clean).listFiles("."); !maps.Equal(actual, expected) {
			t.Fatalf("after a crash at call %d, gc left %v, expected %v", faultIndex, actual, expected)
		}
	}
}

// withHook returns a fixture on the same store that runs hook once, just before the first call that matches.
func (f fixture) withHook(matches func(storetest.Call) bool, hook func()) fixture {
	var once sync.Once
	return newFixtureOn(f.t, storetest.Intercept(f.Store, func(call storetest.Call, proceed func() error) error {
		if matches(call) {
			once.Do(hook)
		}
		return proceed()
	}))
}

func TestEditDuringApplyIsNotOverwritten(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
		slow := f.withHook(func(call storetest.Call) bool { return call.Name == journalFile && call.Method == "Rename" },
			func() {
				f.writeFile("workflows/a/workflow.xml", strings.ToUpper(f.readFile("workflows/a/workflow.xml")))
			})
		f.requireErrorContains(planAndApply(compileWorkflows(newPinnedWorkflow("a", "2")))(f.t.Context(), slow),
			"changed on the target during the apply")
		f.assertPlanSummary(f.plan(compileWorkflows(newPinnedWorkflow("a", "2"))),
			"change workflow.a(change a.sh interrupted, change workflow.xml edited)")
	})
}

func TestHolderOfABrokenLockSwitchesNothing(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	// The lock is broken after its last check, and another apply runs to its end.
	slow := f.withHook(func(call storetest.Call) bool {
		return call == storetest.Call{Method: "Rename", Name: "workflows/a/workflow.xml"}
	}, func() {
		_, err := f.Unlock(t.Context(), "")
		f.requireNoError(err)
		f.deploy(compileWorkflows(newPinnedWorkflow("a", "3")))
	})
	if err := planAndApply(compileWorkflows(newPinnedWorkflow("a", "2")))(t.Context(), slow); err == nil {
		t.Fatal("expected the apply to fail")
	}
	f.assertDeployed(compileWorkflows(newPinnedWorkflow("a", "3")))
}

func TestOneWriterAtATime(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		f.LockTimeout = time.Minute
		var holderCount, acquisitionCount atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				if err := f.WithLock(f.t.Context(), "test", func(*Deployer) error {
					defer holderCount.Add(-1)
					acquisitionCount.Add(1)
					if holderCount.Add(1) != 1 {
						return errors.New("two holders")
					}
					time.Sleep(2 * time.Millisecond)
					return nil
				}); err != nil {
					f.t.Error(err)
				}
			})
		}
		group.Wait()
		if acquisitionCount.Load() != 8 || len(f.listFiles(".")) > 0 {
			f.t.Fatalf("after %d acquisitions, the store contains %v", acquisitionCount.Load(), f.listFiles("."))
		}
	})
}

func TestLockNamesItsHolder(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	err := f.WithLock(ctx, "gc", func(locked *Deployer) error {
		_, err := f.Apply(ctx, f.plan(compileWorkflows(newPinnedWorkflow("a", "1"))), cluster.RejectRunning)
		f.requireErrorContains(err, "locked by tester@host (gc, process")
		f.requireErrorContains(err, "howdah unlock "+locked.held.id)
		_, err = f.Unlock(ctx, "other")
		f.requireErrorContains(err, "the lock's id is "+locked.held.id)
		_, err = f.Unlock(ctx, locked.held.id)
		f.requireNoError(err)
		return store.WriteFile(ctx, locked.Store, "x", nil, false)
	})
	if !errors.Is(err, ErrLockLost) {
		t.Fatalf("a write after the lock was removed gave %v", err)
	}
}
