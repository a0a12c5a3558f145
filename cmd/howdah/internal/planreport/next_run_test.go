package planreport

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/deploy"
)

const scheduledProject = `
workflow "child" {
  param "table" {}
  step "fs" "mark" {
    touch { path = "/done/${param.table}" }
  }
}
workflow "load" {
  param "table" {}
  param "day" {}
  param "source" {}
  param "login" { default = "first-phrase" }
  step "shell" "copy" {
    script = inline_file("copy.sh", "one")
    args   = ["--day", param.day, "--table", param.table, "--password", param.login, "--all"]
    env    = { SOURCE = param.source, DB_PASSWORD = param.login }
  }
  step "fs" "weekly" {
    when = param.day == "11"
  }
  step "workflow" "finish" {
    use    = workflow.child
    params = { table = param.table }
  }
}
dataset "raw" {
  uri            = "/raw/${instance.day}"
  every          = "1d"
  first_instance = "2026-01-01"
}
coordinator "nightly" {
  workflow = workflow.load
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
  input "raw" { dataset = dataset.raw }
  params = {
    table  = "orders"
    day    = coord::formatTime(coord::nominalTime(), "dd")
    source = input.raw
  }
}
`

// summarizeSchedules returns the summary lines of the coordinators and bundles of r.
func summarizeSchedules(r *Report) (lines []string) {
	for _, app := range r.Applications {
		if r.Plan.Release.Application(app.Address).Kind.IsScheduled() {
			for _, line := range app.Summarize() {
				lines = append(lines, line.String())
			}
		}
	}
	return lines
}

func TestNextRunShowsEvaluatedValues(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		old, new string
		expected []string
	}{
		{`"orders"`, `"orders_v2"`, []string{
			"next run: param `table` from `orders` to `orders_v2`",
			"next run: step `copy`: args `--table orders` to `--table orders_v2`",
			"next run: step `finish`: params `table` from `orders` to `orders_v2`",
			"next run: step `finish.step.mark`: touch.path `/done/orders` to `/done/orders_v2`",
		}},
		{`"dd"`, `"MMdd"`, []string{
			"next run: param `day` from `11` to `0111`",
			"next run: step `copy`: args `--day 11` to `--day 0111`",
			"next run: step `weekly`: no longer runs",
		}},
		// The next run does not show this change, so its expression stays.
		{`"dd"`, `"d"`, []string{
			"param `day` from `${coord:formatTime(coord:nominalTime(), 'dd')}` to " +
				"`${coord:formatTime(coord:nominalTime(), 'd')}`",
		}},
		{`dataset = dataset.raw }`, "\ndataset = dataset.raw\nat = coord::latest(0)\n}", []string{
			"input `raw`: at `${coord:current(0)}` to `${coord:latest(0)}`",
			"next run: input `raw` from `/raw/11` to `(unknown: its instances)`",
			"next run: param `source` from `/raw/11` to `(unknown: coord::latest(0) of dataset raw)`",
			"next run: step `copy`: env `SOURCE` from `/raw/11` to `(unknown: coord::latest(0) of dataset raw)`",
		}},
		{`"--all"`, `"--all", "two words"`, []string{"next run: step `copy`: args `--all` to `--all \"two words\"`"}},
		{`"one"`, `"two"`, nil},
	} {
		r := buildReport(t, scheduledProject, strings.Replace(scheduledProject, test.old, test.new, 1))
		if actual := summarizeSchedules(r); !slices.Equal(actual, test.expected) {
			t.Errorf("%s -> %s: got\n%s\nexpected\n%s", test.old, test.new, strings.Join(actual, "\n"),
				strings.Join(test.expected, "\n"))
		}
	}
}

func TestNextRunOfBundleMember(t *testing.T) {
	t.Parallel()
	source := strings.Replace(scheduledProject, `table  = "orders"`, `table = param.name`, 1)
	source = strings.Replace(source, `  input "raw"`, "param \"name\" {}\ninput \"raw\"", 1) +
		"bundle \"all\" {\nmember \"eu\" {\nuse = coordinator.nightly\nparams = { name = \"orders\" }\n}\n}\n"
	lines := summarizeSchedules(buildReport(t, source, strings.Replace(source, `"orders"`, `"sales"`, 1)))
	expected := "next run of `bundle.all.member.eu`: step `copy`: args `--table orders` to `--table sales`"
	if !slices.Contains(lines, expected) {
		t.Errorf("expected %s in\n%s", expected, strings.Join(lines, "\n"))
	}
}

func TestNextRunRedactsSecrets(t *testing.T) {
	t.Parallel()
	source := strings.Replace(scheduledProject, `source = input.raw`, "source = input.raw\nlogin = \"old-phrase\"", 1)
	r := buildReport(t, source, strings.Replace(source, "old-phrase", "new-phrase", 1))
	encoded, err := json.Marshal(r.Applications[0].NextRuns)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Join(summarizeSchedules(r), "\n")
	if strings.Contains(lines+string(encoded), "-phrase") || !strings.Contains(lines, "args changed in a sensitive value") {
		t.Errorf("expected only redacted changes in\n%s\n%s", lines, encoded)
	}
}

func TestNextRunRedactsOptionValues(t *testing.T) {
	t.Parallel()
	source := strings.Replace(scheduledProject, `"--all"`, `"--password", param.day, "--password=${param.table}"`, 1)
	r := buildReport(t, source, strings.Replace(source, `"--day"`, `"--date"`, 1))
	expected := []string{"--password", "(sensitive)", "--password=(sensitive)"}
	change := r.Applications[0].NextRuns[0].Changes[0]
	for _, args := range [][]string{change.Before, change.After} {
		if actual := args[len(args)-len(expected):]; !slices.Equal(actual, expected) {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestNextRunReportsNewFailures(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ old, new, expected string }{
		{`"--table", param.table`, `"--table", param.table + 1`, "next run: step `copy` fails: "},
		{`"/done/${param.table}"`, `"/done/${param.table + 1}"`, "next run: step `finish.step.mark` fails: "},
		{`param.day == "11"`, `param.table > 1`, "next run: step `weekly-when` fails: "},
		{`param.day == "11"`, `param.login > 1`, ""}, // The plan lacks the secret's value.
		{`"--all"`, `hadoop::conf("host:8020", "key")`, ""},
	} {
		source := strings.Replace(scheduledProject, test.old, test.new, 1)
		lines := strings.Join(summarizeSchedules(buildReport(t, scheduledProject, source)), "\n")
		if !strings.Contains(lines, test.expected) || strings.Contains(lines, "fails") != (test.expected != "") ||
			strings.Contains(lines, "-phrase") {
			t.Errorf("%s: expected %q, and no secret, in\n%s", test.new, test.expected, lines)
		}
		r := buildReport(t, source, strings.Replace(source, `"orders"`, `"sales"`, 1))
		if lines := strings.Join(summarizeSchedules(r), "\n"); strings.Contains(lines, "fails") {
			t.Errorf("%s: expected no line for a failure of both sides in\n%s", test.new, lines)
		}
	}
}

func TestNextRunThatCannotBeCreatedIsReported(t *testing.T) {
	t.Parallel()
	plan := buildReport(t, scheduledProject, strings.Replace(scheduledProject, `"dd"`, `"MMdd"`, 1)).Plan
	// The compiler rejects an invalid date format.
	for digest, text := range plan.Texts {
		plan.Texts[digest] = strings.ReplaceAll(text, "'MMdd'", "'bb'")
	}
	if lines := strings.Join(summarizeSchedules(New(plan)), "\n"); !strings.Contains(lines, "next run: fails: ") {
		t.Errorf("expected a failure in\n%s", lines)
	}
}

func TestNextRunThatCannotBeEvaluatedKeepsExpressions(t *testing.T) {
	t.Parallel()
	plan := buildReport(t, scheduledProject, strings.Replace(scheduledProject, `"orders"`, `"sales"`, 1)).Plan
	expected := []string{"param `table` from `orders` to `sales`"}
	plan.RunSources.Instances[0].Before.Definition = "missing.xml"
	if actual := summarizeSchedules(New(plan)); !slices.Equal(actual, expected) {
		t.Errorf("without the old definition: got %q", actual)
	}
	plan.RunSources = nil
	if actual := summarizeSchedules(New(plan)); !slices.Equal(actual, expected) {
		t.Errorf("in a plan of an earlier version: got %q", actual)
	}
}

func TestNextRunLimitsEvaluatedWorkflows(t *testing.T) {
	t.Parallel()
	source := strings.Replace(scheduledProject, `coordinator "nightly" {`,
		fmt.Sprintf("coordinator \"nightly\" {\nfor_each = { for i in range(%d) : i => i }", deploy.MaxEvaluatedWorkflows+5), 1)
	r := buildReport(t, source, strings.Replace(source, `"orders"`, `"sales"`, 1))
	counts := map[string]int{}
	for _, shared := range r.Shared {
		for _, line := range shared.Lines {
			counts[line.String()] = len(shared.Applications)
		}
	}
	for line, expected := range map[string]int{
		"next run: param `table` from `orders` to `sales`":                                              55,
		"next run: step `copy`: args `--table orders` to `--table sales`":                               50,
		"next run: steps are evaluated for only the first 50 changed coordinators; see `howdah render`": 5,
	} {
		if counts[line] != expected {
			t.Errorf("%s is listed for %d coordinators, expected %d", line, counts[line], expected)
		}
	}
}

// BenchmarkChangedCoordinators plans and describes 1,000 coordinators, each with its own workflow of ten steps.
func BenchmarkChangedCoordinators(b *testing.B) {
	const template = `
workflow "w" {
  for_each = { for i in range(1000) : i => i }
  param "table" {}
  step "shell" "s" {
    for_each = toset([for i in range(10) : "${i}"])
    command  = "load"
    args     = ["--part", each.key, "--table", param.table]
  }
}
coordinator "c" {
  for_each = workflow.w
  workflow = each.value
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
  params   = { table = "%s_${each.key}" }
}`
	base, desired := compileSource(b, fmt.Sprintf(template, "old")), compileSource(b, fmt.Sprintf(template, "new"))
	for b.Loop() {
		plan, err := deploy.Compare(b.Context(), base.Release, desired.Release, deploy.Scope{})
		if err == nil {
			err = plan.CompareJobs(base.Release, desired.Target, time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC))
		}
		if err != nil {
			b.Fatal(err)
		}
		if r := New(plan); len(r.Applications[0].NextRuns) != 1 {
			b.Fatal("the next run was not evaluated")
		}
	}
}
