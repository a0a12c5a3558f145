package deploy

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestRollback(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		ctx := f.t.Context()
		first, second := compileWorkflows(newPinnedWorkflow("a", "1"), newClassicWorkflow("b", "1"),
			newPinnedWorkflow("c", "1")), compileWorkflows(newPinnedWorkflow("a", "2"), newClassicWorkflow("b",
			"2"), newPinnedWorkflow("d", "1"))
		plan := f.plan(first)
		plan.Commit = "abc123"
		f.apply(plan)
		// The first release's definition is overwritten manually, so only its pack still has it.
		f.writeFile("workflows/a/workflow.xml", "hot fix")
		f.deploy(second)
		f.apply(f.assertPlanSummary(f.requirePlan(f.PlanRollback(ctx, 0, []string{"b"})),
			"change workflow.b(change b.sh)"))
		f.apply(f.requirePlan(f.PlanRollback(ctx, 1, nil)))
		f.assertDeployed(first)
		history, err := f.History(ctx, 2)
		f.requireNoError(err)
		if actual := history[0]; len(history) != 2 || actual.Number != 4 || actual.Operation != "rollback to 1" ||
			actual.Commit != "abc123" || actual.Author != "tester@host" {
			f.t.Fatalf("history starts with %+v", actual)
		}
		_, err = f.PlanRollback(ctx, 9, nil)
		f.requireErrorContains(err, "there is no release 9")
	})
}

func TestRollbackAfterClassicFilesWereEdited(t *testing.T) {
	f := newFixture(t)
	version := func(n string) *release.Release {
		return compileWorkflows(newClassicWorkflow("script", n), newClassicWorkflow("large", strings.Repeat(n, 100_000)))
	}
	f.deploy(version("1"))
	f.writeFile("workflows/script/script.sh", "hot fix")
	f.deploy(version("2"))
	f.apply(f.requirePlan(f.PlanRollback(t.Context(), 1, nil)))
	f.assertDeployed(version("1"))

	f.deploy(version("3"))
	f.writeFile("workflows/large/large.sh", "hot fix")
	f.deploy(version("4"))
	_, err := f.PlanRollback(t.Context(), 0, nil)
	f.requireErrorContains(err, "no longer has large.sh")
}

// withFailingCommit returns a fixture on the same store in which no apply can move the head.
func (f fixture) withFailingCommit() fixture {
	return newFixtureOn(f.t, storetest.Intercept(f.Store, func(call storetest.Call, proceed func() error) error {
		if call == (storetest.Call{Method: "Rename", Name: headFile}) {
			return errInjected
		}
		return proceed()
	}))
}

func TestRollbackAfterAnInterruption(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "2")))
	f.requireErrorContains(planAndApply(compileWorkflows(newPinnedWorkflow("a", "3")))(ctx, f.withFailingCommit()),
		"injected")
	f.apply(f.requirePlan(f.PlanRollback(ctx, 0, nil)))
	f.assertDeployed(compileWorkflows(newPinnedWorkflow("a", "2")))

	_, err := f.withFailingCommit().Apply(ctx, f.requirePlan(f.PlanRollback(ctx, 1, nil)), cluster.RejectRunning)
	f.requireErrorContains(err, "injected")
	f.apply(f.requirePlan(f.PlanRollback(ctx, 0, nil)))
	f.assertDeployed(compileWorkflows(newPinnedWorkflow("a", "1")))
}

func TestUnsharedCoversWhatAnInterruptedApplyLeft(t *testing.T) {
	for _, between := range []bool{false, true} {
		f := newFixture(t)
		f.requireErrorContains(planAndApply(compileWorkflows(newPinnedWorkflow("secret", "s1")))(t.Context(),
			f.withFailingCommit()), "injected")
		if between {
			f.deploy(compileWorkflows(newPinnedWorkflow("secret", "s2")))
		}
		f.deploy(compileWorkflows(makeUnshared(newPinnedWorkflow("secret", "s3"))))
		assertNotPublic(f, "of secret", "s1", "s2", "s3")
	}
}

func TestAdoptingClassicFilesIsGuarded(t *testing.T) {
	f := newFixture(t)
	f.Target.Root = "hdfs://cluster/root"
	f.writeFile("workflows/a/a.sh", "deployed by hand")
	_, err := f.Apply(t.Context(), f.plan(compileWorkflows(newClassicWorkflow("a", "1"))), cluster.RejectRunning)
	f.requireErrorContains(err, "--allow-running")
}

func TestRollbackUndoesRenames(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	for _, names := range [][2]string{{"a", "b"}, {"b", "c"}} {
		f.deploy(compileProject("project \"test\" {}\n"+formatMovedBlock(names[0], names[1]),
			newPinnedWorkflow(names[1], "1")))
	}
	plan := f.requirePlan(f.PlanRollback(t.Context(), 1, nil))
	if len(plan.Changes) != 1 || plan.Changes[0].MovedFrom != "workflow.c" || len(f.readManifest().Trash) > 0 {
		t.Fatalf("got %+v", plan.Changes)
	}
}

func TestTrash(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	large := strings.Repeat("c", 100_000)
	all, rest := compileWorkflows(newPinnedWorkflow("a", "a"), newPinnedWorkflow("b", "b"),
		newClassicWorkflow("c", large)), compileWorkflows(newPinnedWorkflow("a", "a"))
	f.deploy(all)
	f.deploy(rest)
	_, err := f.CollectGarbage(ctx, 1, false)
	f.requireNoError(err)
	f.apply(f.assertPlanSummary(f.requirePlan(f.PlanRestore(ctx, []string{"b", "c"})),
		"add workflow.b(); add workflow.c()"))
	f.assertDeployed(all)
	_, err = f.PlanRestore(ctx, []string{"b"})
	f.requireErrorContains(err, "in the trash")

	f.deploy(rest)
	chosen, _ := f.readManifest().SelectTrash([]string{"b"})
	result, err := f.EmptyTrash(ctx, chosen)
	f.requireNoError(err)
	if len(result.Files) > 0 || result.Kept == 0 {
		t.Fatalf("release 3 still needs the files: %+v", result)
	}
	_, err = f.CollectGarbage(ctx, 1, false)
	f.requireNoError(err)
	result, err = f.EmptyTrash(ctx, f.readManifest().Trash)
	f.requireNoError(err)
	if !slices.Equal(result.Files, []string{SavedFile(release.Sum([]byte(large)))}) ||
		len(f.readManifest().Trash) > 0 || len(f.listFiles("lib")) != 1 {
		t.Fatalf("got %+v, and lib contains %v", result, f.listFiles("lib"))
	}
	f.assertDeployed(rest)
}

func TestGCDeletesOnlyOwnedUnreachableFiles(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		ctx := f.t.Context()
		version := func(n int) *release.Release {
			return compileWorkflows(newPinnedWorkflow("a", fmt.Sprint(n)), newClassicWorkflow("b", fmt.Sprint("b", n)))
		}
		script := func(n int) string { return version(n).Applications[0].Files[0].Path }
		for n := 1; n <= 5; n++ {
			f.deploy(version(n))
		}
		f.writeFile("lib/foreign.jar", "foreign")
		f.writeFile(path.Dir(script(1))+"/foreign", "foreign")
		f.writeFile(script(2), "edited")
		before := f.listFiles(".")
		dry, err := f.CollectGarbage(ctx, 2, true)
		f.requireNoError(err)
		if !maps.Equal(before, f.listFiles(".")) {
			f.t.Fatal("a dry run changed the target")
		}
		result, err := f.CollectGarbage(ctx, 2, false)
		f.requireNoError(err)
		expected := []string{script(2), script(4), script(5), "lib/foreign.jar", path.Dir(script(1)) + "/foreign"}
		if actual := slices.Sorted(maps.Keys(f.listFiles("lib"))); !slices.Equal(actual,
			slices.Sorted(slices.Values(expected))) ||
			!slices.Equal(result.Releases, []int{1, 2, 3}) || !slices.Equal(result.Files, dry.Files) ||
			!slices.Equal(result.Edited, expected[:1]) {
			f.t.Fatalf("%+v left %v", result, actual)
		}
		_, err = f.PlanRollback(ctx, 3, nil)
		f.requireErrorContains(err, "release 3 has been removed by gc")
		f.apply(f.requirePlan(f.PlanRollback(ctx, 4, nil)))
		f.assertDeployed(version(4))
		if history, _ := f.History(ctx, 0); len(history) != 6 || history[5].Kept || history[5].Author == "" {
			f.t.Fatalf("history must outlive gc: %+v", history)
		}
	})
}

func TestClusterWithoutOozie(t *testing.T) {
	f := newFixture(t)
	f.Target.Root = "hdfs://cluster/root"
	f.deploy(compileWorkflows(newClassicWorkflow("a", "1")))
	before := f.listFiles(".")
	_, err := f.CollectGarbage(t.Context(), 1, false)
	f.requireErrorContains(err, "no oozie_url")
	plan := f.plan(compileWorkflows(newClassicWorkflow("a", "2")))
	_, err = f.Apply(t.Context(), plan, cluster.WaitForRunning)
	f.requireErrorContains(err, "--allow-running")
	if !maps.Equal(before, f.listFiles(".")) {
		t.Fatal("a rejected command changed the target")
	}
	_, err = f.Apply(t.Context(), plan, cluster.AllowRunning)
	f.requireNoError(err)
}

// assertNotPublic fails if a file that others can read contains phrase, or is one of scripts.
func assertNotPublic(f fixture, phrase string, scripts ...string) {
	f.t.Helper()
	for name, info := range f.listFiles(".") {
		if info.Private {
			continue
		}
		text := f.readFile(name)
		if strings.HasPrefix(text, "\x1f\x8b") {
			texts, err := readPack(f.t.Context(), f.Store, release.Digest(info.Name))
			f.requireNoError(err)
			text = fmt.Sprintf("%s", texts)
		}
		if strings.Contains(text, phrase) || slices.Contains(scripts, text) {
			f.t.Fatalf("others can read %s", name)
		}
	}
}

func TestUnsharedAppliesToEveryCopy(t *testing.T) {
	for name, layout := range map[string]func(string, string) workflowSpec{"pinned": newPinnedWorkflow,
		"classic": newClassicWorkflow} {
		t.Run(name, func(t *testing.T) {
			runOnEachStore(t, func(f fixture) {
				open := newPinnedWorkflow("open", "open")
				check := func() { assertNotPublic(f, "of secret", "s1", "s2", "s3") }
				f.deploy(compileWorkflows(open, layout("secret", "s1")))
				f.writeFile("workflows/secret/workflow.xml", "edit of secret")
				f.deploy(compileWorkflows(open, layout("secret", "s2")))
				f.deploy(compileWorkflows(open, makeUnshared(layout("secret", "s2"))))
				check()
				f.writeFile("workflows/secret/workflow.xml", "second edit of secret")
				f.deploy(compileWorkflows(open, makeUnshared(layout("secret", "s3"))))
				check()
				f.requireNoError(f.Store.SetPrivate(f.t.Context(), "workflows/secret/job.properties", false))
				f.deploy(compileWorkflows(open, makeUnshared(layout("secret", "s3"))))
				check()
				f.deploy(compileWorkflows(open))
				check()
				f.apply(f.requirePlan(f.PlanRestore(f.t.Context(), []string{"secret"})))
				check()
				f.deploy(compileWorkflows(open, layout("secret", "s3")))
				for name := range indexFiles(f.readManifest().Release) {
					if f.listFiles(".")[name].Private {
						f.t.Fatalf("%s is shared, and others cannot read it", name)
					}
				}
			})
		})
	}
}

func TestOtherUsersSeeTheSharedApplications(t *testing.T) {
	f := newFixture(t)
	r := compileWorkflows(newPinnedWorkflow("open", "1"), makeUnshared(newPinnedWorkflow("secret", "2")))
	f.deploy(r)
	other := newFixtureOn(t, storetest.Intercept(f.Store, func(call storetest.Call, proceed func() error) error {
		if info, _ := f.Store.Stat(t.Context(), call.Name); call.Method == "Open" && info.Private {
			return fs.ErrPermission
		}
		return proceed()
	}))
	if seen := other.readManifest(); !slices.Equal(seen.Release.Addresses(), []release.Address{"workflow.open"}) ||
		len(seen.Withheld) != 1 {
		t.Fatalf("another user sees %+v", seen)
	}
	_, err := other.Plan(t.Context(), r, Scope{})
	other.requireErrorContains(err, "cannot read (workflow.secret)")
}
