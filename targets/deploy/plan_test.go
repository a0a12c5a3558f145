package deploy

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store/local"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// runOnEachStore runs a test on a store with stamps and on one without.
func runOnEachStore(t *testing.T, test func(f fixture)) {
	t.Run("memory", func(t *testing.T) { test(newFixture(t)) })
	t.Run("local", func(t *testing.T) {
		s := local.New(t.TempDir())
		defer s.Close()
		test(newFixtureOn(t, s))
	})
}

func TestScriptIsComparedWithItsLastVersion(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		f.assertPlanSummary(f.plan(compileWorkflows(newPinnedWorkflow("a", "one\n"), newPinnedWorkflow("b", "b"))),
			"add workflow.a(); add workflow.b()")
		f.deploy(compileWorkflows(newPinnedWorkflow("a", "one\n"), newPinnedWorkflow("b", "b")))
		plan := f.assertPlanSummary(f.plan(compileWorkflows(newPinnedWorkflow("a", "two\n"),
			newPinnedWorkflow("c", "c"))),
			"change workflow.a(change a.sh, change workflow.xml); destroy workflow.b(); add workflow.c()")
		script := plan.Changes[0].Files[0]
		before, _ := plan.Text(script.Old)
		after, _ := plan.Text(script.New)
		if before != "one\n" || after != "two\n" || script.Old.Path == script.New.Path {
			f.t.Fatalf("%q at %s became %q at %s", before, script.Old.Path, after, script.New.Path)
		}
		f.apply(plan)
		if f.readFile(script.Old.Path) != "one\n" || len(f.listFiles("workflows/b")) > 0 {
			f.t.Fatal("expected old content to be kept, and the removed application to be deleted")
		}
	})
}

func TestBinaryHasNoText(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "\x00one")))
	plan := f.plan(compileWorkflows(newPinnedWorkflow("a", "\x00two")))
	if text, isText := plan.Text(plan.Changes[0].Files[0].New); isText {
		t.Fatalf("got text %q", text)
	}
}

func TestEditOfEqualSizeIsShownAndSaved(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		r := compileWorkflows(newPinnedWorkflow("a", "one"))
		f.deploy(r)
		edits := map[string]string{}
		for _, file := range r.Applications[0].Files {
			edits[file.Path] = strings.ToUpper(f.readFile(file.Path))
			f.writeFile(file.Path, edits[file.Path])
		}
		plan := f.assertPlanSummary(f.plan(r),
			"change workflow.a(change a.sh edited, change job.properties edited, change workflow.xml edited)")
		if text, _ := plan.Text(plan.Changes[0].Files[0].Old); text != "ONE" {
			f.t.Fatalf("the diff starts from %q", text)
		}
		saved := map[string]string{}
		for _, backup := range f.deploy(r).Backups {
			saved[backup.Path] = f.readFile(backup.SavedAs)
		}
		if !maps.Equal(saved, edits) {
			f.t.Fatalf("saved %q, expected %q", saved, edits)
		}
	})
}

func TestDeletedFileIsRestored(t *testing.T) {
	f := newFixture(t)
	r := compileWorkflows(newPinnedWorkflow("a", "one"))
	f.deploy(r)
	f.requireNoError(f.Store.RemoveAll(t.Context(), "lib"))
	f.assertPlanSummary(f.plan(r), "change workflow.a(add a.sh deleted)")
	f.deploy(r)
}

func TestForeignFiles(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		f.writeFile("workflows/a/workflow.xml", "by hand")
		r := compileWorkflows(newPinnedWorkflow("a", "one"))
		properties, err := release.ReadContent(indexFiles(r)["workflows/a/job.properties"].Content)
		f.requireNoError(err)
		f.writeFile("workflows/a/job.properties", string(properties))
		f.writeFile("workflows/a/lib/old.jar", "jar")
		f.writeFile("workflows/other/workflow.xml", "other")
		plan := f.assertPlanSummary(f.plan(r),
			"add workflow.a(change job.properties foreign, change workflow.xml foreign)")
		if len(plan.Notices) != 1 || !strings.Contains(plan.Notices[0].Text, "workflows/a/lib/old.jar") {
			f.t.Fatalf("notices: %+v", plan.Notices)
		}
		if backups := f.deploy(r).Backups; len(backups) != 1 || f.readFile(backups[0].SavedAs) != "by hand" {
			f.t.Fatalf("the backups are %+v", backups)
		}
		f.apply(f.requirePlan(f.Plan(f.t.Context(), r, Scope{Destroy: true})))
		if left := f.listFiles("workflows"); len(left) != 2 || f.readFile("workflows/a/lib/old.jar") != "jar" {
			f.t.Fatalf("left %v", left)
		}
	})
}

func TestPathOfWrongTypeIsRejected(t *testing.T) {
	for name, substring := range map[string]string{"workflows/a": "is not a directory", "lib": "is not a directory",
		"workflows/a/workflow.xml/x": "is a directory"} {
		f := newFixture(t)
		f.writeFile(name, "x")
		_, err := f.Plan(t.Context(), compileWorkflows(newPinnedWorkflow("a", "one")), Scope{})
		f.requireErrorContains(err, substring)
	}
}

func TestRenamedClassicJarLeavesNoStaleCopy(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(workflowSpec{name: "a", classic: true, scripts: map[string]string{"a-1.jar": "1"}}))
	r := compileWorkflows(workflowSpec{name: "a", classic: true, scripts: map[string]string{"a-2.jar": "2"}})
	f.assertPlanSummary(f.plan(r), "change workflow.a(destroy a-1.jar, add a-2.jar)")
	f.deploy(r)
	if jars := f.listFiles("workflows/a/lib"); len(jars) != 1 {
		t.Fatalf("lib contains %v", jars)
	}
}

func TestSettingAloneIsAChange(t *testing.T) {
	f := newFixture(t)
	a := newPinnedWorkflow("a", "one")
	f.deploy(compileWorkflows(a))
	a.extraHCL = `owner = "analytics"`
	r := compileWorkflows(a)
	f.assertPlanSummary(f.plan(r), "change workflow.a(owner=analytics)")
	f.deploy(r)
}

func TestWrongDirectoryCannotEmptyARoot(t *testing.T) {
	named := func(name string, apps ...workflowSpec) *release.Release {
		if name == "" {
			return compileProject("", apps...)
		}
		return compileProject(fmt.Sprintf("project %q {}", name), apps...)
	}
	a, b := newPinnedWorkflow("a", "a"), newPinnedWorkflow("b", "b")
	moved := compileProject(formatMovedBlock("a", "b"), b)
	for name, test := range map[string]struct {
		deployed, desired *release.Release
		scope             Scope
		expectedError     string
	}{
		"another project":            {named("x", a), named("y", a), Scope{}, `belongs to project "x"`},
		"destroy by another project": {named("x", a), named("y", a), Scope{Destroy: true}, `belongs to project "x"`},
		"only by another project": {
			named("x", a), named("y", b), Scope{Only: []string{"b"}}, `belongs to project "x"`,
		},
		"no project block":          {named("x", a), named("", a), Scope{}, "no project block"},
		"empty":                     {named("x", a), named("x"), Scope{}, "declares no application"},
		"empty and unnamed":         {named("", a), named(""), Scope{}, "declares no application"},
		"nothing in common":         {named("", a), named("", b), Scope{}, "looks like another project"},
		"destroy nothing in common": {named("", a), named("", b), Scope{Destroy: true}, "looks like another project"},
		"named, nothing in common":  {named("", a), named("y", b), Scope{}, "looks like another project"},
		"gains a name":              {named("", a), named("x", a), Scope{}, ""},
		"named and rewritten":       {named("x", a), named("x", b), Scope{}, ""},
		"moved":                     {named("", a), moved, Scope{}, ""},
		"emptied and destroyed":     {named("x", a), named("x"), Scope{Destroy: true}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.deploy(test.deployed)
			if _, err := f.Plan(t.Context(), test.desired, test.scope); test.expectedError == "" {
				f.requireNoError(err)
			} else {
				f.requireErrorContains(err, test.expectedError)
			}
		})
	}
}

func TestOnlyDoesNotChangeOtherApplications(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1"), newPinnedWorkflow("b", "1"), newPinnedWorkflow("c", "1")))
	f.writeFile("workflows/b/workflow.xml", "edited")
	r := compileWorkflows(newPinnedWorkflow("a", "2"), newPinnedWorkflow("b", "2"))
	f.apply(f.assertPlanSummary(f.plan(r, "a"), "change workflow.a(change a.sh, change workflow.xml)"))
	f.apply(f.assertPlanSummary(f.plan(r, "workflow.c"), "destroy workflow.c()"))
	f.assertPlanSummary(f.plan(r), "change workflow.b(change b.sh, change workflow.xml edited)")
	_, err := f.Plan(t.Context(), r, Scope{Only: []string{"workflow.aa"}})
	f.requireErrorContains(err, "did you mean workflow.a")
}

func TestOnlyIncludesAClassicCallee(t *testing.T) {
	f := newFixture(t)
	parent := newPinnedWorkflow("z", "z")
	parent.extraHCL = `step "workflow" "call" { use = workflow.a }`
	f.deploy(compileWorkflows(newClassicWorkflow("a", "1"), parent))
	plan := f.assertPlanSummary(f.plan(compileWorkflows(newClassicWorkflow("a", "2"), parent), "z"),
		"change workflow.a(change a.sh)")
	if len(plan.Notices) != 1 || plan.Notices[0].Code != NoticeWidened ||
		len(listAffectedWorkflows(plan, f.readManifest().Release)) != 2 {
		t.Fatalf("notices: %+v", plan.Notices)
	}
}

func TestCompareNeedsNoTarget(t *testing.T) {
	f := newFixture(t)
	base := compileWorkflows(newPinnedWorkflow("a", "1"), newPinnedWorkflow("b", "b"))
	desired := compileWorkflows(newPinnedWorkflow("a", "2"), newPinnedWorkflow("b", "b"))
	plan := f.requirePlan(Compare(t.Context(), base, desired, Scope{}))
	f.assertPlanSummary(plan, "change workflow.a(change a.sh, change workflow.xml)")
	if text, _ := plan.Text(plan.Changes[0].Files[0].Old); text != "1" {
		t.Fatalf("the old text is %q", text)
	}
	_, err := f.Apply(t.Context(), plan, cluster.RejectRunning)
	f.requireErrorContains(err, "not made for this target")
}

func TestCallsDoNotGrowWithHistory(t *testing.T) {
	var mu sync.Mutex
	var calls map[storetest.Call]int
	f := newFixtureOn(t, storetest.Intercept(storetest.NewMemory(),
		func(call storetest.Call, proceed func() error) error {
			mu.Lock()
			if calls != nil && !strings.HasPrefix(call.Name, release.StateDir) || call.Method == "List" && calls != nil {
				calls[call]++
			}
			mu.Unlock()
			return proceed()
		}))
	for version := range 30 {
		f.deploy(compileWorkflows(newPinnedWorkflow("a", fmt.Sprint(version)), newPinnedWorkflow("b", "b")))
	}
	calls = map[storetest.Call]int{}
	f.plan(compileWorkflows(newPinnedWorkflow("a", "29"), newPinnedWorkflow("b", "b")))
	methods := map[string]int{}
	for call, count := range calls {
		methods[call.Method] += count
	}
	// The root, workflows/ and two applications are listed, two scripts looked up, and nothing is read.
	if expected := map[string]int{"List": 4, "Stat": 2}; !maps.Equal(methods, expected) {
		t.Fatalf("a plan with no changes made the calls %v", calls)
	}
}

func BenchmarkPlanOnEmptyLocalTarget(b *testing.B) {
	var apps []workflowSpec
	for i := range 1000 {
		apps = append(apps, newPinnedWorkflow(fmt.Sprint("a", i), fmt.Sprint(i)))
	}
	r := compileWorkflows(apps...)
	deployer, err := Open(&release.Target{Root: b.TempDir()})
	for err == nil && b.Loop() {
		_, err = deployer.Plan(b.Context(), r, Scope{})
	}
	if err != nil {
		b.Fatal(err)
	}
}
