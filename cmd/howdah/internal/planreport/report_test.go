package planreport

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	markdownhtml "github.com/yuin/goldmark/v2/renderer/html"
	"golang.org/x/net/html"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func compileSource(t testing.TB, source string) *compiler.Result {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{Dir: dir})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return result
}

func buildReport(t *testing.T, before, after string) *Report {
	t.Helper()
	base, desired := compileSource(t, before), compileSource(t, after)
	plan, err := deploy.Compare(t.Context(), base.Release, desired.Release, deploy.Scope{})
	if err == nil {
		err = plan.CompareJobs(base.Release, desired.Target, time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC))
	}
	if err != nil {
		t.Fatal(err)
	}
	return New(plan)
}

const sampleProject = `
workflow "w" {
  param "day" { default = "mon" }
  step "shell" "a" {
    script     = inline_file("a.sh", "one")
    args       = [param.day]
    env        = { K = "v" }
    properties = { "my.key" = "x" }
  }
  step "hive2" "b" {
    jdbc_url = "jdbc:hive2://h"
    query    = "Q"
    queue    = "default"
    when     = param.day != "sun"
  }
  step "fs" "c" {
    mkdir { path = "/c" }
  }
  on_failure {
    step "email" "page" {
      to      = "oncall@example.org"
      subject = failure.step
      body    = failure.message
    }
  }
}
coordinator "n" {
  workflow = workflow.w
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
}
`

func TestSummaryUsesOozieTerms(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"default"`, `"etl"`, "step `b`: queue `default` to `etl`"},
		{`"sun"`, `"sat"`, "step `b`: when `${day ne 'sun'}` to `${day ne 'sat'}`"},
		{`K = "v"`, `L = "v"`, "step `a`: env `L` set to `v`; step `a`: env `K` removed (was `v`)"},
		{`"x"`, `"y"`, "step `a`: property `my.key` from `x` to `y`"},
		{`"/c"`, `"/d"`, "step `c`: mkdir `/c` to `/d`"},
		{`"mon"`, `"tue"`, "param `day`: default `mon` to `tue`"},
		{`"one"`, `"three"`, "`a.sh` changed (3 bytes to 5 bytes)"},
		{`step "fs" "c" {`, "step \"fs\" \"audit\" {}\nstep \"fs\" \"c\" {", "step `audit` added after `b` (fs)"},
		{`step "fs" "c" {`, "step \"check\" \"ok\" {\ncondition = fs::exists(\"/x\")\nmessage = \"m\"\n}\nstep " +
			"\"fs\" \"c\" {", "decision `ok` added after `b`"},
		{`mkdir {`, "after = [step.a]\nmkdir {", "step `c`: now runs after `a`, not after `b`"},
		{`mkdir {`, "on_error = \"continue\"\nmkdir {", "step `c`: on error goes to `end`, not `page`"},
	} {
		r := buildReport(t, sampleProject, strings.Replace(sampleProject, test.old, test.new, 1))
		var got []string
		for _, line := range r.ListInDisplayOrder()[0].describeDifferences(includeAll) {
			got = append(got, line.String())
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s -> %s: got %q, expected %q", test.old, test.new, got, test.want)
		}
	}
}

func TestRisksPrecedeChanges(t *testing.T) {
	after := strings.Replace(sampleProject, `"1d"`, `"2d"`, 1) +
		strings.Replace(sampleProject[strings.Index(sampleProject, "coordinator"):], `"n"`, `"late"`, 1)
	comment := buildReport(t, sampleProject+`design "fs" "gone" {}`, after).RenderMarkdown("prod", DefaultSize)
	inOrder := regexp.MustCompile("(?s)^<!-- howdah-plan project= target=prod -->\n" +
		"### Plan: 1 to add, 1 to change, 1 to destroy.\n.*\\| Count \\|.*Look at these first.*" +
		"`coordinator.late` catches up on its schedule: 10 past runs.*`coordinator.n` has its schedule replaced.*" +
		"`design.gone` is removed.*#### . `coordinator.n`.*<details>")
	if !inOrder.MatchString(comment) {
		t.Error(comment)
	}
}

func generateWorkflows(queue, word string) string {
	return fmt.Sprintf(`workflow "w" {
	  for_each = { for i in range(300) : i => i }
	  step "shell" "first_step_of_many" {
	    command = "true"
	    queue   = %q
	    args    = [%s]
	  }
	  step "fs" "last" {}
	}`, queue, word)
}

func TestSharedChangeIsListedOnce(t *testing.T) {
	comment := buildReport(t, generateWorkflows("a", `"x"`),
		generateWorkflows("b", `each.value == 7 ? "y" : "x"`)).RenderMarkdown("prod", DefaultSize)
	for substring, expected := range map[string]int{
		"queue `a` to `b`": 1, "In 300 applications": 1, "#### 🟡 `workflow": 1, "```mermaid": 1,
		"~ first_step_of_many": 0, "Omitted": 0,
	} {
		if got := strings.Count(comment, substring); got != expected {
			t.Errorf("%q occurs %d times, expected %d, in\n%s", substring, got, expected, comment)
		}
	}
}

func TestMarkdownRespectsMaxSize(t *testing.T) {
	r := buildReport(t, generateWorkflows("a", `"x"`), generateWorkflows("b", "each.key"))
	for size := MinSize; size < 200_000; size += size / 3 {
		comment := r.RenderMarkdown("prod", size)
		if len(comment) > size || !strings.Contains(comment, "Omitted to fit") ||
			!strings.Contains(comment, "300 to change") || strings.Count(comment, "```")%2 != 0 ||
			strings.Count(comment, "<details>") != strings.Count(comment, "</details>") {
			t.Fatalf("for %d, %d bytes:\n%s", size, len(comment), comment)
		}
	}
}

func TestChunksBeyondTheSizeLimitAreNotRendered(t *testing.T) {
	var root chunk
	renderCount := 0
	for range 1000 {
		root.addLazy(prioritySummary, func(section *chunk) string {
			renderCount++
			section.addText(priorityDiagram, "child\n")
			return strings.Repeat("x", 200) + "\n"
		})
	}
	comment := renderWithin(&root, MinSize)
	if renderCount != 18 || strings.Count(comment, "x\nchild\n") != 8 || !strings.Contains(comment, "992 applications") {
		t.Errorf("rendered %d chunks for:\n%s", renderCount, comment)
	}
}

// parseRenderedComment renders Markdown as a code host would, and returns its elements and the text that is outside code.
func parseRenderedComment(t *testing.T, comment string) (elements []string, prose string) {
	t.Helper()
	var page bytes.Buffer
	document := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse([]byte(comment))
	renderer := markdownhtml.New(markdownhtml.WithUnsafe(), markdownhtml.WithExtensions(extension.NewGFMHTMLRenderer()))
	if err := renderer.Render(&page, []byte(comment), document); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(&page)
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		switch {
		case node.Type == html.ElementNode && node.Data == "code" && node.Parent.Data != "pre":
			// Text that a code host would link is rendered as code.
		case node.Type == html.ElementNode:
			elements = append(elements, node.Parent.Data+">"+node.Data)
		case node.Type == html.CommentNode:
			elements = append(elements, "comment")
		case node.Parent.Data != "code":
			prose += node.Data
		}
	}
	return elements, prose
}

func TestUserTextCannotInjectMarkup(t *testing.T) {
	commentWith := func(text string) string {
		r := buildReport(t, sampleProject+`design "fs" "gone" {}`,
			strings.Replace(sampleProject, `"/c"`, `"/d"`, 1)+`design "fs" "new" { description = "d" }`)
		plan := r.Plan
		plan.Release.Project, plan.Target = text, &release.Target{Root: text}
		plan.Release.Application("design.new").Description = text
		plan.Notices = []deploy.Notice{{Address: release.Address(text), Text: text}}
		plan.Changes[1].Address = release.Address(text)
		changed := &plan.Changes[len(plan.Changes)-1]
		changed.Settings = []deploy.SettingChange{{Name: "owner", Old: "a", New: text}}
		file := &changed.Files[0]
		file.Source, file.Cause = text, deploy.Edited
		plan.Texts[file.New.Digest] = strings.Replace(plan.Texts[file.New.Digest], "/d", html.EscapeString(text), 1)
		return New(plan).RenderMarkdown(text, DefaultSize)
	}
	expected, _ := parseRenderedComment(t, commentWith("plain"))
	random := rand.New(rand.NewPCG(11, 12))
	fragments := []string{
		"`", "```", "\n", "\n\n", "\n```\n", "|", `\`, "</details>", "</code>", "<img src=x>", "-->", "@octo", "#12",
		"**", "_", "~~", "[a](b)", "http://e.org", "$", "&lt;", "# ", " ",
	}
	for range 150 {
		text := "x"
		for range 1 + random.IntN(5) {
			text += fragments[random.IntN(len(fragments))]
		}
		comment := commentWith(text + "x")
		got, prose := parseRenderedComment(t, comment)
		if !slices.Equal(got, expected) || strings.Contains(prose, "@octo") || strings.Contains(prose, "#12") ||
			strings.Contains(comment, "\u200b") {
			t.Fatalf("%q changes the page:\n%v\n%v\n%s", text, got, expected, comment)
		}
	}
}

func TestSummaryShowsTheAddressThatAStepUses(t *testing.T) {
	const source = `
target "a" {
  root             = "hdfs://nn/apps"
  resource_manager = "rm:8032"
  platform         = %q
}
design "spark" "s" {
  jar = "/jars/a.jar"
  %s
}`
	before := fmt.Sprintf(source, "apache", "")
	summary := formatSummary(buildReport(t, before, fmt.Sprintf(source, "cloudera-7.3", "")))
	if strings.Contains(summary, "resource_manager") || !strings.Contains(summary, "`spark3`") {
		t.Errorf("expected a changed type and no changed address in:\n%s", summary)
	}
	summary = formatSummary(buildReport(t, before, fmt.Sprintf(source, "apache", `resource_manager = "other:8032"`)))
	if expected := "resource_manager set to `other:8032`"; !strings.Contains(summary, expected) {
		t.Errorf("expected %q in:\n%s", expected, summary)
	}
}
