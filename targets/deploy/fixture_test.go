package deploy

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// workflowSpec describes a workflow block with one shell step.
type workflowSpec struct {
	name string
	// scripts maps a source file to its text. A jar is one of the step's libs, and any other file its script.
	scripts          map[string]string
	classic, private bool
	// extraHCL is added to the block.
	extraHCL string
}

func newPinnedWorkflow(name, script string) workflowSpec {
	return workflowSpec{name: name, scripts: map[string]string{name + ".sh": script}}
}

func newClassicWorkflow(name, script string) workflowSpec {
	a := newPinnedWorkflow(name, script)
	a.classic = true
	return a
}

func makeUnshared(a workflowSpec) workflowSpec {
	a.private = true
	return a
}

func (a workflowSpec) formatHCL() string {
	layout, step := release.Pinned, `command = "true"`
	if a.classic {
		layout = release.Classic
	}
	var jars []string
	for _, source := range slices.Sorted(maps.Keys(a.scripts)) {
		if path.Ext(source) == ".jar" {
			jars = append(jars, fmt.Sprintf("%q", source))
		} else {
			step = fmt.Sprintf("script = %q", source)
		}
	}
	if jars != nil {
		step += "\nlibs = [" + strings.Join(jars, ", ") + "]"
	}
	return fmt.Sprintf(`workflow %[1]q {
  lib_layout       = %[2]q
  shared           = %[3]t
  oozie_properties = { note = "property of %[1]s" }
  step "shell" "run" {
    args = ["definition of %[1]s"]
    %[4]s
  }
  %[5]s
}
`, a.name, layout, !a.private, step, a.extraHCL)
}

// sourceDirectory contains the projects that the tests compile. A release reads its files from there.
var sourceDirectory string

func TestMain(m *testing.M) {
	var err error
	sourceDirectory, err = os.MkdirTemp("", "howdah-deploy-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(sourceDirectory)
	debug.SetGCPercent(1000) // The fault tests allocate gigabytes, and keep little.
	m.Run()
}

// compileWorkflows compiles the project "test". It panics on an error.
func compileWorkflows(apps ...workflowSpec) *release.Release {
	return compileProject(`project "test" {}`, apps...)
}

// compileProject compiles the blocks in source together with apps. It panics on an error.
func compileProject(source string, apps ...workflowSpec) *release.Release {
	directory, err := os.MkdirTemp(sourceDirectory, "")
	if err != nil {
		panic(err)
	}
	blocks := []string{source, "target \"test\" {\nroot = \"/srv/root\"\ncluster_path = \"/apps/test\"\n}"}
	files := map[string]string{}
	for _, a := range apps {
		blocks = append(blocks, a.formatHCL())
		maps.Copy(files, a.scripts)
	}
	files["main.hcl"] = strings.Join(blocks, "\n")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			panic(err)
		}
	}
	result := compiler.Compile(context.Background(), compiler.Input{Dir: directory, User: "tester"})
	if result.Diagnostics.HasErrors() {
		panic(fmt.Sprint(result.Diagnostics.Errs()))
	}
	return result.Release
}

func formatMovedBlock(from, to string) string {
	return fmt.Sprintf("moved {\nfrom = workflow.%s\nto = workflow.%s\n}\n", from, to)
}

var fileElement = regexp.MustCompile(`<file>([^<#]+)`)

// listNamedFiles returns the paths, relative to the root, in the file elements of the workflow at definitionPath.
func listNamedFiles(definitionPath, definition string) (paths []string) {
	for _, match := range fileElement.FindAllStringSubmatch(definition, -1) {
		_, relative, isAbsolute := strings.Cut(match[1], "/apps/test/")
		if !isAbsolute {
			relative = path.Join(path.Dir(definitionPath), match[1])
		}
		paths = append(paths, relative)
	}
	return paths
}

// fixture is a Deployer under test.
type fixture struct {
	*Deployer
	t *testing.T
}

func newFixture(t *testing.T) fixture { return newFixtureOn(t, storetest.NewMemory()) }

func newFixtureOn(t *testing.T, s store.Store) fixture {
	now := func() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) }
	return fixture{
		&Deployer{Target: &release.Target{Name: "test", Root: "/srv/root"}, Store: s, Now: now, Author: "tester@host"}, t,
	}
}

func (f fixture) requireNoError(err error) {
	if err != nil {
		f.t.Helper()
		f.t.Fatal(err)
	}
}

func (f fixture) requireErrorContains(err error, substring string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), substring) {
		f.t.Fatalf("got %v, expected an error with %q", err, substring)
	}
}

func (f fixture) requirePlan(plan *Plan, err error) *Plan {
	f.t.Helper()
	f.requireNoError(err)
	return plan
}

func (f fixture) plan(r *release.Release, only ...string) *Plan {
	f.t.Helper()
	return f.requirePlan(f.Plan(f.t.Context(), r, Scope{Only: only}))
}

func (f fixture) apply(plan *Plan) *Record {
	f.t.Helper()
	record, err := f.Apply(f.t.Context(), plan, cluster.RejectRunning)
	f.requireNoError(err)
	return record
}

func (f fixture) deploy(r *release.Release) *Record {
	f.t.Helper()
	record := f.apply(f.plan(r))
	f.assertDeployed(r)
	return record
}

// assertDeployed checks that every file of r is deployed, and that a plan for r is empty.
func (f fixture) assertDeployed(r *release.Release) {
	f.t.Helper()
	for name, file := range indexFiles(r) {
		if actual := f.readFile(name); release.Sum([]byte(actual)) != file.Digest {
			f.t.Fatalf("%s contains %q", name, actual)
		}
	}
	if plan := f.plan(r); !plan.Empty() {
		f.t.Fatalf("expected an empty plan, got %s %+v", summarizePlan(plan), plan.Notices)
	}
}

func (f fixture) readFile(name string) string {
	f.t.Helper()
	data, err := store.ReadFile(f.t.Context(), f.Store, name)
	f.requireNoError(err)
	return string(data)
}

func (f fixture) writeFile(name, text string) {
	f.t.Helper()
	f.requireNoError(store.WriteFile(f.t.Context(), f.Store, name, []byte(text), false))
}

// listEntries returns every file and directory under dir.
func (f fixture) listEntries(dir string) map[string]store.Info {
	f.t.Helper()
	all := map[string]store.Info{}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		entries, err := f.Store.List(f.t.Context(), queue[0])
		f.requireNoError(store.IgnoreMissing(err))
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name)
			all[name] = entry
			if entry.Dir {
				queue = append(queue, name)
			}
		}
	}
	return all
}

// listFiles returns every file under dir.
func (f fixture) listFiles(dir string) map[string]store.Info {
	f.t.Helper()
	files := f.listEntries(dir)
	maps.DeleteFunc(files, func(_ string, info store.Info) bool { return info.Dir })
	return files
}

func (f fixture) readManifest() *Manifest {
	f.t.Helper()
	manifest, err := ReadManifest(f.t.Context(), f.Store)
	f.requireNoError(err)
	return manifest
}

// summarizePlan summarizes a plan: "change workflow.a(change a.sh edited)".
func summarizePlan(plan *Plan) string {
	var changes []string
	for _, change := range plan.Changes {
		var details []string
		for _, file := range change.Files {
			if change.Action == Modify || file.Cause != "" {
				details = append(details, strings.TrimSpace(fmt.Sprint(file.Action, " ", file.Source, " ", file.Cause)))
			}
		}
		for _, setting := range change.Settings {
			details = append(details, setting.Name+"="+setting.New)
		}
		changes = append(changes, fmt.Sprintf("%s %s(%s)", change.Action, change.Address, strings.Join(details, ", ")))
	}
	return strings.Join(changes, "; ")
}

func (f fixture) assertPlanSummary(plan *Plan, expected string) *Plan {
	f.t.Helper()
	if actual := summarizePlan(plan); actual != expected {
		f.t.Fatalf("the plan is\n%s\nexpected\n%s", actual, expected)
	}
	return plan
}
