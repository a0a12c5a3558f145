package schedule

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie/oozietest"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // The fault tests allocate gigabytes, and keep little.
	m.Run()
}

// midnight is when each test begins.
var midnight = time.Date(2027, time.March, 10, 0, 0, 0, 0, time.UTC)

func atHour(hours float64) time.Time { return midnight.Add(time.Duration(hours * float64(time.Hour))) }

// coordinatorSpec is a coordinator block. Its runs are recorded under runLabel, or otherwise its label.
type coordinatorSpec struct {
	label, runLabel, bundle, every, zone, version, adopt, output string
	start, end, kickOff                                          time.Time
	catchUp                                                      release.CatchUp
	paused, autostartDisabled, preventDestroy, secret, classic   bool
}

// newHourly returns an hourly coordinator that started three hours ago.
func newHourly(label string, edits ...func(*coordinatorSpec)) coordinatorSpec {
	u := coordinatorSpec{
		label: label, every: "1h", zone: "UTC", version: "1", start: atHour(-3), end: calendar.DefaultEndTime,
		catchUp: release.CatchUpRun,
	}
	return u.with(edits...)
}

func (u coordinatorSpec) with(edits ...func(*coordinatorSpec)) coordinatorSpec {
	for _, edit := range edits {
		edit(&u)
	}
	return u
}

func bundled(u *coordinatorSpec)  { u.bundle = "b" }
func changed(u *coordinatorSpec)  { u.version = "2" }
func paused(u *coordinatorSpec)   { u.paused = true }
func skipping(u *coordinatorSpec) { u.catchUp = release.CatchUpSkip }

func every(interval string) func(*coordinatorSpec) {
	return func(u *coordinatorSpec) { u.every = interval }
}

type fixture struct {
	*oozietest.Server
	now   time.Time
	files *storetest.Memory
	// missingInputs are the nominal times whose input does not exist.
	missingInputs map[time.Time]bool
	t             *testing.T
	reconciler    Reconciler
	moves         []release.Move
	password      string
	deployed      *release.Release
	runningJobs   cluster.RunningJobsPolicy
}

const fakeRoot = "hdfs://nn/app"

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		Server: &oozietest.Server{}, t: t, now: midnight.Add(10*time.Minute + time.Second), files: storetest.NewMemory(),
		missingInputs: map[time.Time]bool{},
	}
	f.connect()
	return f
}

// connect replaces the server with a copy that uses the fixture's files, clock and inputs.
func (f *fixture) connect() {
	f.Server = f.Clone(oozietest.Options{
		Root: fakeRoot, Files: f.files, Now: func() time.Time { return f.now },
		IsInputMissing: func(nominal time.Time) bool { return f.missingInputs[nominal] },
	})
	files := storetest.Intercept(f.files, func(call storetest.Call, proceed func() error) error {
		if call.Method == "Rename" || call.Method == "Remove" {
			return f.Call(proceed)
		}
		return proceed()
	})
	target := &release.Target{Root: fakeRoot, User: "etl", Server: release.Server{Timezone: "UTC"}}
	f.reconciler = Reconciler{Target: target, Store: files, Oozie: f.Server, Now: func() time.Time { return f.now }}
}

// clone returns an independent copy, with no fault configured.
func (f *fixture) clone() *fixture {
	c := *f
	c.files, c.missingInputs = f.files.Clone(), maps.Clone(f.missingInputs)
	c.connect()
	return &c
}

func (f *fixture) writeFile(name string, data []byte) {
	f.requireNoError(store.WriteFile(f.t.Context(), f.files, name, data, false))
}

func (f *fixture) readFile(name string) []byte {
	data, err := store.ReadFile(f.t.Context(), f.files, name)
	f.requireNoError(err)
	return data
}

// runRecord is what one run received.
type runRecord struct {
	label                   string
	time                    time.Time
	workflow, param, secret string
}

func (f *fixture) listRunRecords() (records []runRecord) {
	for _, run := range f.Runs {
		_, rest, _ := strings.Cut(run.Definition, "/marks/version-")
		version, _, _ := strings.Cut(rest, `"`)
		conf := run.Properties
		records = append(records, runRecord{conf["use"], run.Nominal, version, conf["param"], conf["password"]})
	}
	return records
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// formatHCL returns the coordinator block, its workflow and its adopt block.
func (u coordinatorSpec) formatHCL() string {
	var workflowSettings, coordinatorSettings, adoptBlock string
	if u.classic {
		workflowSettings += "lib_layout = \"classic\"\n"
	}
	if u.secret {
		workflowSettings += "param \"password\" { sensitive = true }\n"
	}
	if u.catchUp != release.CatchUpUnset {
		coordinatorSettings = fmt.Sprintf("catch_up = %t", u.catchUp == release.CatchUpRun)
	}
	if u.output != "" {
		coordinatorSettings += "\noutput \"o\" { dataset = dataset.o }"
		adoptBlock = fmt.Sprintf("dataset \"o\" {\nuri = %q\nevery = \"1h\"\nfirst_instance = \"2020-01-01T00:00Z\"\n}\n", u.output)
	}
	if u.adopt != "" {
		adoptBlock = fmt.Sprintf("adopt {\nto = coordinator.%s\nid = %q\n}\n", u.label, u.adopt)
	}
	workflow := cmp.Or(u.runLabel, u.label)
	return fmt.Sprintf(`workflow %q {
  %s
  step "fs" "mark" {
    touch { path = "/marks/version-%s" }
  }
}
`, workflow, workflowSettings, u.version) + fmt.Sprintf(`coordinator %q {
  workflow         = workflow.%s
  every            = %q
  timezone         = %q
  start            = %q
  end              = %q
  paused           = %t
  autostart        = %t
  prevent_destroy  = %t
  oozie_properties = { use = %[2]q, param = %[10]q, queue = "etl" }
  %s
}
`, u.label, workflow, u.every, u.zone, formatTimestamp(u.start), formatTimestamp(u.end), u.paused,
		!u.autostartDisabled, u.preventDestroy, u.version, coordinatorSettings) + adoptBlock
}

// formatProject returns the source of a project with specs, their bundles and the fixture's moved blocks.
func (f *fixture) formatProject(instances []coordinatorSpec) string {
	var source strings.Builder
	fmt.Fprintf(&source, "target \"test\" {\nroot = %q\nresource_manager = \"rm:8032\"\nname_prefix = %q\n}\n",
		fakeRoot, f.reconciler.Target.NamePrefix)
	members, kickOffs := map[string][]string{}, map[string]string{}
	for _, u := range instances {
		source.WriteString(u.formatHCL())
		if u.bundle != "" {
			members[u.bundle] = append(members[u.bundle], "coordinator."+u.label)
		}
		if !u.kickOff.IsZero() {
			kickOffs[u.bundle] = fmt.Sprintf("kick_off = %q", formatTimestamp(u.kickOff))
		}
	}
	for _, bundle := range slices.Sorted(maps.Keys(members)) {
		fmt.Fprintf(&source, "bundle %q {\ncoordinators = [%s]\n%s\n}\n",
			bundle, strings.Join(members[bundle], ", "), kickOffs[bundle])
	}
	for _, move := range f.moves {
		fmt.Fprintf(&source, "moved {\nfrom = %s\nto = %s\n}\n", move.From, move.To)
	}
	return source.String()
}

// compiledReleases caches releases by source, because the fault tests plan the same projects thousands of times.
var compiledReleases sync.Map

func (f *fixture) compile(source string) *release.Release {
	f.t.Helper()
	if cached, found := compiledReleases.Load(source); found {
		return cached.(*release.Release)
	}
	result := compiler.Compile(context.Background(), compiler.Input{
		Dir: "/project", User: f.reconciler.Target.User, Sources: map[string][]byte{"main.hcl": []byte(source)},
	})
	f.requireNoError(errors.Join(result.Diagnostics.Errs()...))
	compiledReleases.Store(source, result.Release)
	return result.Release
}

// deploy compiles specs, stores their files, and returns their release.
func (f *fixture) deploy(instances []coordinatorSpec) *release.Release {
	f.t.Helper()
	r := f.compile(f.formatProject(instances))
	for _, application := range r.Applications {
		for _, file := range application.Files {
			if data, _ := store.ReadFile(f.t.Context(), f.files, file.Path); !bytes.Equal(data, file.Content.(release.Bytes)) {
				f.writeFile(file.Path, file.Content.(release.Bytes))
			}
		}
	}
	return r
}

func (f *fixture) secrets(string) (string, bool) { return f.password, f.password != "" }

// plan returns a plan after a JSON round trip.
func (f *fixture) plan(instances ...coordinatorSpec) (*Plan, error) {
	desired := f.deploy(instances)
	state, err := f.reconciler.Inspect(f.t.Context(), desired)
	if err != nil {
		return nil, err
	}
	plan, err := NewPlan(desired, state, Options{Now: f.now, Secrets: f.secrets, Deployed: f.deployed})
	if err != nil {
		return nil, err
	}
	saved, err := json.Marshal(plan)
	f.requireNoError(err)
	f.assertNoSecret("the plan", saved)
	plan = &Plan{}
	return plan, json.Unmarshal(saved, plan)
}

func (f *fixture) assertNoSecret(subject string, data []byte) {
	if f.password != "" && strings.Contains(string(data), f.password) {
		f.t.Errorf("%s contains the password: %s", subject, data)
	}
}

// prepare returns the applier of plan after its dry run.
func (f *fixture) prepare(plan *Plan) (*Applier, error) {
	reconciler := f.reconciler
	// The server's clock stands still, and apply waits until a new run's inputs have been checked.
	reconciler.Now = func() time.Time { return f.now.Add(2 * inputCheckDelay) }
	applier, err := reconciler.Prepare(f.t.Context(), plan, ApplyOptions{Secrets: f.secrets, RunningJobs: f.runningJobs})
	if err != nil {
		return nil, err
	}
	return applier, applier.DryRun(f.t.Context(), nil)
}

func (f *fixture) applyPlan(plan *Plan) error {
	applier, err := f.prepare(plan)
	if err == nil {
		_, err = applier.Hold(f.t.Context())
	}
	if err != nil {
		return err
	}
	return applier.Apply(f.t.Context())
}

// apply applies specs. It checks that the plan mentions each of texts, and that a second plan is empty.
func (f *fixture) apply(instances []coordinatorSpec, texts ...string) *Plan {
	f.t.Helper()
	plan, err := f.plan(instances...)
	f.requireNoError(err)
	var summary strings.Builder
	for _, c := range plan.Changes {
		fmt.Fprintf(&summary, "%s %s: %q drift=%q catch-up=%d skipped=%d needs=%v\n",
			c.Action, c.Job, c.Reasons, c.Drift, c.CatchUp.Count, c.Skipped.Count, c.Needs)
	}
	fmt.Fprintln(&summary, plan.Notices)
	for _, text := range texts {
		if !strings.Contains(summary.String(), text) {
			f.t.Fatalf("the plan does not contain %q:\n%s", text, &summary)
		}
	}
	f.requireNoError(f.applyPlan(plan))
	f.deployed = f.deploy(instances)
	f.assertNoChanges(instances)
	for _, dir := range []string{release.StateDir, documentDir} {
		entries, err := f.files.List(f.t.Context(), dir)
		f.requireNoError(store.IgnoreMissing(err))
		for _, entry := range entries {
			f.assertNoSecret(entry.Name, f.readFile(dir+"/"+entry.Name))
		}
	}
	return plan
}

func (f *fixture) assertNoChanges(instances []coordinatorSpec) {
	f.t.Helper()
	again, err := f.plan(instances...)
	f.requireNoError(err)
	if !again.Empty() {
		f.t.Fatalf("a second plan has changes: %+v", again.Changes)
	}
}

func (f *fixture) requireErrorContains(text string, instances ...coordinatorSpec) {
	f.t.Helper()
	plan, err := f.plan(instances...)
	if err == nil {
		err = f.applyPlan(plan)
	}
	if err == nil || !strings.Contains(err.Error(), text) {
		f.t.Fatalf("got %v, expected an error with %q", err, text)
	}
	f.assertNoSecret("the error", []byte(err.Error()))
}

func (f *fixture) advanceHours(hours float64) {
	f.now = f.now.Add(atHour(hours).Sub(midnight))
	f.Tick()
}

// assertRunTimes checks a coordinator's runs, each formatted as hours from midnight, a v and the version.
func (f *fixture) assertRunTimes(instance, desiredInstance string) {
	f.t.Helper()
	marks := slices.DeleteFunc(f.listRunRecords(), func(m runRecord) bool { return m.label != instance })
	slices.SortStableFunc(marks, func(a, b runRecord) int { return a.time.Compare(b.time) })
	var actual []string
	for _, m := range marks {
		if m.workflow != m.param {
			f.t.Errorf("%s ran workflow %s with params %s", instance, m.workflow, m.param)
		}
		actual = append(actual, fmt.Sprintf("%gv%s%s", m.time.Sub(midnight).Hours(), m.workflow, m.secret))
	}
	if strings.Join(actual, " ") != desiredInstance {
		f.t.Fatalf("%s ran\n         %s\nexpected %s", instance, strings.Join(actual, " "), desiredInstance)
	}
}

func (f *fixture) assertJobCount(desiredInstance int) {
	f.t.Helper()
	if len(f.Jobs) != desiredInstance {
		f.t.Fatalf("Oozie has %d coordinator jobs, expected %d", len(f.Jobs), desiredInstance)
	}
}

// assertRunHours is assertRunTimes for runs of any version.
func (f *fixture) assertRunHours(label string, expected ...float64) {
	f.t.Helper()
	var actual []float64
	for _, run := range f.listRunRecords() {
		if run.label == label {
			actual = append(actual, run.time.Sub(midnight).Hours())
		}
	}
	slices.Sort(actual)
	if !slices.Equal(actual, expected) {
		f.t.Fatalf("%s ran at the hours %v, expected %v", label, actual, expected)
	}
}
