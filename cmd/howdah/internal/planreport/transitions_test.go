package planreport

import (
	"strings"
	"testing"
)

const parallelProject = `
workflow "w" {
  param "day" {}
  step "fs" "first" {}
  step "fs" "left" {
    after    = [step.first]
    on_error = "fail"
  }
  step "fs" "right" { after = [step.first] }
  step "fs" "last" {
    after = [step.left, step.right]
    # when
  }
  # step
}
`

func TestSummaryListsChangedTransitionsBesideOtherChanges(t *testing.T) {
	withStep := strings.Replace(parallelProject, "# step", `step "fs" "extra" { after = [step.last] }`, 1)
	withParallelStep := strings.Replace(parallelProject, "# step", `step "fs" "extra" { after = [step.first] }`, 1)
	withWhen := strings.Replace(parallelProject, "# when", `when = param.day != "sun"`, 1)
	for _, edited := range []string{withStep, withParallelStep, withWhen} {
		for _, onError := range []string{`"fail"`, `"continue"`} {
			edited := strings.Replace(edited, `"fail"`, onError, 1)
			for _, pair := range [][2]string{{parallelProject, edited}, {edited, parallelProject}} {
				summary := formatSummary(buildReport(t, pair[0], pair[1]))
				isListed := strings.Contains(summary, "transitions between") ||
					strings.Contains(summary, "`left`: on error")
				if expected := onError != `"fail"`; isListed != expected {
					t.Errorf("transitions listed: %t, expected %t, for %s in:\n%s", isListed, expected, edited, summary)
				}
			}
		}
	}
}

func TestAddedStepHidesNoChangeOfBranches(t *testing.T) {
	// Each «before¦after¦» is a change that no setting shows. ADDED marks where a step is added in the same plan.
	for name, body := range map[string]string{
		"a step leaves a conditional group": `
			ADDED
			group "g" {
			  when = param.day != "sun"
			  step "fs" "a" {}
			  step "fs" "b" {}
			«step "fs" "c" {}
			}¦}
			step "fs" "c" {}¦»`,
		"a step also runs after a failure": `
			ADDED
			step "fs" "a" {}
			«step "fs" "b" {}¦always {
			  step "fs" "b" {}
			}¦»`,
	} {
		render := func(group, addedStep string) string {
			source := strings.Replace(mutationPattern.ReplaceAllString(body, group), "ADDED", addedStep, 1)
			return "workflow \"w\" {\nparam \"day\" { default = \"mon\" }\n" + source + "\n}\n"
		}
		const addedStep = `step "fs" "extra" {}`
		changed := formatSummary(buildReport(t, render("$1", ""), render("$2", addedStep)))
		if !strings.Contains(changed, "transitions between") {
			t.Errorf("%s: expected a line about the transitions in:\n%s", name, changed)
		}
		unchanged := formatSummary(buildReport(t, render("$1", ""), render("$1", addedStep)))
		if strings.Contains(unchanged, "transitions between") {
			t.Errorf("%s: expected only the added step in:\n%s", name, unchanged)
		}
	}
}
