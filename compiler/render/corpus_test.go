package render_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/importer"
	"github.com/howdah-hcl/howdah/compiler/render"
	"github.com/howdah-hcl/howdah/schema/release"
)

// sampleValues has the value for a param without one by a pattern of its name. The first match applies.
var sampleValues = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`(?i)time_?zone`), "UTC"},
	{regexp.MustCompile(`(?i)^(job_?)?end`), "2028-01-01T00:00Z"},
	{regexp.MustCompile(`(?i)start|initial|timestamp`), "2027-01-01T00:00Z"},
	{regexp.MustCompile(`(?i)name_?node`), "hdfs://nn:8020"},
	{regexp.MustCompile(`(?i)path|dir|uri|root`), "/data/sample/value"},
}

func findSampleValue(name string) string {
	for _, sample := range sampleValues {
		if sample.name.MatchString(name) {
			return sample.value
		}
	}
	return "10"
}

func buildSampleParams(declared []release.Param, provided map[string]string) map[string]string {
	params := map[string]string{}
	for _, param := range declared {
		if param.Default == "" && provided[param.Key] == "" {
			params[param.Key] = findSampleValue(param.Name)
		}
	}
	return params
}

// placeholderPatterns match a build tool's placeholders, by the name of the files in which an imported project has them.
var placeholderPatterns = map[string]*regexp.Regexp{
	"project.hcl":        regexp.MustCompile(`unchecked\("\$\$\{[\w.]+\}"\)`),
	"config-default.xml": regexp.MustCompile(`\$\{(occurrence|hdfs|hadoop)\.[\w.]+\}`),
}

// fillPlaceholders does what the build of an application did before it was deployed.
func fillPlaceholders(fileName string, entry fs.DirEntry, err error) error {
	if err != nil || placeholderPatterns[entry.Name()] == nil {
		return err
	}
	source, err := os.ReadFile(fileName)
	if err != nil {
		return err
	}
	filled := placeholderPatterns[entry.Name()].ReplaceAllStringFunc(string(source), func(placeholder string) string {
		if filepath.Ext(fileName) == ".hcl" {
			return strconv.Quote(findSampleValue(placeholder))
		}
		return findSampleValue(placeholder)
	})
	return os.WriteFile(fileName, []byte(filled), 0o600)
}

// listErrors returns the errors of the steps of workflow and of its sub-workflows. workflow may be nil.
func listErrors(workflow *render.Workflow) (errs []error) {
	if workflow == nil {
		return nil
	}
	for _, step := range workflow.Steps {
		if step.Error != "" {
			errs = append(errs, errors.New(step.Address+": "+step.Error))
		}
		errs = append(errs, listErrors(step.Child)...)
	}
	return errs
}

func renderFirstRun(
	renderer *render.Renderer, application *release.Application, instance *release.Coordinator,
) (*render.Workflow, error) {
	params := buildSampleParams(application.Params, instance.Properties)
	schedule, err := renderer.LoadSchedule(instance, params)
	if err != nil {
		return nil, err
	}
	first, _ := schedule.Next(schedule.Start)
	_, workflow, err := renderer.RenderCoordinator(instance, params, first)
	return workflow, err
}

func TestCorpusRenders(t *testing.T) {
	corpus := os.Getenv("HOWDAH_TEST_CORPUS")
	if corpus == "" {
		t.Skip("HOWDAH_TEST_CORPUS names no directory of real Oozie applications")
	}
	directory := filepath.Join(t.TempDir(), "jobs")
	_, err := importer.Import(t.Context(), importer.Options{Source: os.DirFS(corpus), OutputDirectory: directory})
	if err != nil {
		t.Fatal(err)
	}
	if err := filepath.WalkDir(directory, fillPlaceholders); err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{Dir: directory, User: "tester"})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	renderer, counts, stepCount := render.NewRenderer(result.Release, result.Target), map[release.Kind]int{}, 0
	check := func(name string, kind release.Kind, workflow *render.Workflow, err error) {
		if err := errors.Join(append(listErrors(workflow), err)...); err != nil {
			t.Errorf("%s: %v", name, err)
			return
		}
		counts[kind]++
		stepCount += len(workflow.Steps)
	}
	for _, application := range result.Release.Applications {
		if !application.Kind.IsScheduled() {
			workflow, err := renderer.RenderWorkflow(application, buildSampleParams(application.Params, application.Properties))
			check(string(application.Address), application.Kind, workflow, err)
		}
	}
	for _, instance := range result.Release.Coordinators() {
		application := result.Release.Application(instance.Address)
		if application == nil {
			t.Logf("%s is outside the corpus", instance)
			continue
		}
		workflow, err := renderFirstRun(renderer, application, instance)
		check(instance.String(), release.KindCoordinator, workflow, err)
	}
	t.Logf("rendered %v of %d applications, with %d steps", counts, len(result.Release.Applications), stepCount)
}
