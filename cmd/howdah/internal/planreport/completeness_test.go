package planreport

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func formatSummary(r *Report) string {
	var summary strings.Builder
	for _, app := range r.Applications {
		for _, line := range app.describeDifferences(includeAll) {
			fmt.Fprintf(&summary, "%s: %s\n", app.Address, line)
		}
	}
	return summary.String()
}

// Each «before¦after¦text» is one mutation, with the text that the summary must then contain.
const mutableProject = `
workflow "w" {
  owner            = «"ann"¦"bob"¦bob»
  oozie_properties = { day = «"p1"¦"p2"¦p2», «¦added = "x",¦with default x» queueName = «"n1"¦"n2"¦n2» }
  param "code" { sensitive = «false¦true¦code sensitive» }
  param "size" {
    type    = «string¦number¦size type»
    default = «1¦2¦default 1 to 2»
  }
  step "shell" "a" {
    command  = "true"
    on_error = "continue"
  }
  step "shell" "b" {
    command = "load"
    args    = [step.a.failed ? «"--keep"¦"--truncate"¦--truncate» : "--append", param.code, param.size]
    queue   = «"q1"¦"q2"¦q2»
    env     = { DB_PASSWORD = «"Hunter-1"¦"Hunter-2"¦DB_PASSWORD», TAB = «"x y"¦"x\ty"¦x\ty» }
  }
  step "shell" "split" {
    command = "true"
    args    = «["x, y"]¦["x", "y"]¦"x", "y"»
    when    = param.code != «"w1"¦"w2"¦w2»
  }
  step "check" "ready" {
    condition = fs::exists(«"/c1"¦"/c2"¦/c2»)
    message   = «"m1"¦"m2"¦m2»
  }
  step "fs" "c" {
    «mkdir { path = "/d/e" }
    delete { path = "/d/e" }¦delete { path = "/d/e" }
    mkdir { path = "/d/e" }¦order of operations»
    on_error = «"fail"¦"continue"¦step c: on error»
  }
  step "fs" "last" {}
  «¦step "fs" "extra" {}¦extra added»
  on_failure {
    step "email" "page" {
      to      = "oncall@example.org"
      subject = "${failure.step} «s1¦s2¦s2»"
      body    = failure.message
    }
  }
}
design "shell" "d" {
  script = inline_file("d.sh", «"one"¦"three"¦d.sh changed»)
  queue  = «"d1"¦"d2"¦d2»
  shared = «true¦false¦unreadable»
}
coordinator "n" {
  workflow        = design.d
  every           = "1d"
  start           = "2030-01-01"
  concurrency     = «1¦3¦concurrency»
  catch_up        = «false¦true¦catch_up»
}
coordinator "guarded" {
  workflow        = design.d
  every           = "1d"
  start           = "2031-01-01"
  prevent_destroy = «false¦true¦prevent_destroy»
}
bundle "all" {
  member "m" {
    use      = coordinator.n
    critical = «false¦true¦critical»
  }
}
`

var mutationPattern = regexp.MustCompile(`«([^¦]*)¦([^¦]*)¦([^»]*)»`)

func TestSummaryListsEverySourceChange(t *testing.T) {
	mutations := mutationPattern.FindAllStringSubmatch(mutableProject, -1)
	render := func(applied []int) string {
		index := -1
		return mutationPattern.ReplaceAllStringFunc(mutableProject, func(string) string {
			index++
			if slices.Contains(applied, index) {
				return mutations[index][2]
			}
			return mutations[index][1]
		})
	}
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 3 * len(mutations) {
		// Each mutation runs alone first, and then among others that could hide it.
		applied := []int{round % len(mutations)}
		if round >= len(mutations) {
			applied = append(applied, random.Perm(len(mutations))[:random.IntN(len(mutations))]...)
		}
		summary := strings.ReplaceAll(formatSummary(buildReport(t, render(nil), render(applied))), "`", "")
		for _, index := range applied {
			if !strings.Contains(summary, mutations[index][3]) || strings.Contains(summary, "Hunter") {
				t.Fatalf("expected %q, and no password, in:\n%s", mutations[index][3], summary)
			}
		}
	}
}

// listValues returns the text and the attribute values of e and its descendants, except the names and transitions of
// nodes.
func listValues(e *xmltree.Element) []*string {
	var values []*string
	if e.Text != "" {
		values = append(values, &e.Text)
	}
	for i, attr := range e.Attrs {
		if !slices.Contains([]string{"name", "to", "start"}, attr.Name) && !strings.HasPrefix(attr.Name, "xmlns:") ||
			strings.HasSuffix(e.Local(), "-app") && !strings.HasPrefix(attr.Name, "xmlns:") {
			values = append(values, &e.Attrs[i].Value)
		}
	}
	for _, child := range e.Children {
		values = append(values, listValues(child)...)
	}
	return values
}

// summarizeEdit returns the summary for a change of the definition of application alone.
func summarizeEdit(t *testing.T, application *release.Application, definition []byte) string {
	t.Helper()
	edited := *application
	edited.Files = slices.Clone(application.Files)
	file := &edited.Files[slices.IndexFunc(edited.Files,
		func(f release.File) bool { return f.Path == edited.Definition })]
	file.Digest, file.Size, file.Content = release.Sum(definition), int64(len(definition)), release.Bytes(definition)
	plan, err := deploy.Compare(t.Context(), &release.Release{Applications: []*release.Application{application}},
		&release.Release{Applications: []*release.Application{&edited}}, deploy.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	return formatSummary(New(plan))
}

func compileExample(t *testing.T, name string) *release.Release {
	t.Helper()
	dir := t.TempDir()
	example, err := fs.Sub(templates.Examples, name)
	if err == nil {
		err = os.CopyFS(dir, example)
	}
	if err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{Dir: dir})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return result.Release
}

func parseDefinition(t *testing.T, application *release.Application) *xmltree.Element {
	t.Helper()
	index := slices.IndexFunc(application.Files, func(f release.File) bool { return f.Path == application.Definition })
	stream, err := application.Files[index].Content.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	data, err := io.ReadAll(stream)
	if err != nil {
		t.Fatal(err)
	}
	root, err := xmltree.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestSummaryListsEveryChangeOfADefinition(t *testing.T) {
	entries, err := fs.ReadDir(templates.Examples, ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		for _, application := range compileExample(t, entry.Name()).Applications {
			root := parseDefinition(t, application)
			for _, value := range listValues(root) {
				original := *value
				*value = "MUTATED" + original
				summary := summarizeEdit(t, application, xmltree.Encode(root))
				if !strings.Contains(summary, "MUTATED") && !strings.Contains(summary, "(sensitive") &&
					!strings.Contains(summary, "transitions between") {
					t.Errorf("%s, %s: the summary omits a change of %q:\n%s", entry.Name(), application.Address,
						original, summary)
				}
				*value = original
			}
		}
	}
}

func TestSummaryDoesNotListRetainedFileAsRemoved(t *testing.T) {
	const project = `workflow "w" {
	  step "java" "a" {
	    main_class = "A"
	    libs       = [inline_file("common.jar", "1")]
	  }
	  step "java" "b" {
	    main_class = "B"
	    libs       = [inline_file("common.jar", "1")%s]
	  }
	}`
	summary := formatSummary(buildReport(t, fmt.Sprintf(project, `, inline_file("extra.jar", "2")`),
		fmt.Sprintf(project, "")))
	if strings.Contains(summary, "`common.jar` is") || !strings.Contains(summary, "`extra.jar` is no longer used") {
		t.Error(summary)
	}
}

func TestMarkdownKeepsPathsIntact(t *testing.T) {
	const uri = "hdfs://www.example.org/a@b/lib#1"
	line := formatPlain("reads %s, which is missing", uri)
	if actual, expected := line.renderMarkdown(), "reads `"+uri+"`, which is missing"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	if actual, expected := formatRich("@", uri).renderHTML(), "<code>"+uri+"</code>"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestSummarySeparatesAGuardFromItsSetting(t *testing.T) {
	const project = `design "fs" "clean" {
	  param "output" {}
	  delete { path = param.output }
	}
	workflow "w" {
	  param "day" {}
	  step "fs" "a" {
	    delete { path = "/data/DAY" }
	  }
	  step "shell" "b" {
	    command = "true"
	    libs    = ["/libs/one"]
	    prepare { delete = "/data/DAY" }
	  }
	  step "shell" "c" {
	    command = "true"
	    prepare { delete = "/data/DAY" }
	  }
	  step "workflow" "d" {
	    use    = design.clean
	    params = { output = "/data/DAY" }
	  }
	}`
	guarded := strings.ReplaceAll(project, "DAY", "${param.day}")
	summary := formatSummary(buildReport(t, project, guarded))
	if !strings.Contains(summary, "steps `a`, `b`, `c`, `d`: path guard set to `param.day`") {
		t.Errorf("expected the guard of each step in:\n%s", summary)
	}
	for _, unexpected := range []string{"replaceAll", "name_node", "libpath", "app_path"} {
		if strings.Contains(summary, unexpected) {
			t.Errorf("unexpected %s in:\n%s", unexpected, summary)
		}
	}
	summary = formatSummary(buildReport(t, guarded, strings.Replace(guarded, "/libs/one", "/libs/two", 1)))
	if !strings.Contains(summary, "from `/libs/one` to `/libs/two`") || strings.Contains(summary, "path guard") {
		t.Errorf("expected only the change of libs in:\n%s", summary)
	}
}
