package view

import (
	"fmt"
	"io"

	"github.com/kballard/go-shellquote"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

// PrintPlan prints plan. targetName and maxSize, a number of characters, apply only to Markdown.
func PrintPlan(out Output, plan *deploy.Plan, targetName string, maxSize int) error {
	switch out.Format {
	case JSON:
		return printJSON(out, newJSONPlan(plan))
	case Markdown:
		_, err := io.WriteString(out.Stdout, planreport.New(plan).RenderMarkdown(targetName, maxSize))
		return err
	}
	return writePlan(out.Stdout, plan)
}

// PrintPlanSaved tells the user how to apply the plan that was saved as fileName.
func PrintPlanSaved(out Output, fileName string) {
	fmt.Fprintf(out.Stderr, "\nSaved. To apply exactly this plan: howdah apply %s\n", shellquote.Join(fileName))
}

// PrintPlanBeforeApply prints the plan that is about to be applied. In JSON format stdout is reserved for the result,
// so a plan that needs approval goes to stderr as text, and an empty plan is itself the result.
func PrintPlanBeforeApply(out Output, plan *deploy.Plan, isApproved bool) error {
	switch {
	case out.Format != JSON:
		return writePlan(out.Stdout, plan)
	case plan.Empty():
		return printJSON(out, newJSONApply(plan, nil))
	case !isApproved:
		return writePlan(out.Stderr, plan)
	}
	return nil
}

// PrintBackups reports the files that an apply saved before it overwrote them.
func PrintBackups(out Output, root string, backups []deploy.Backup) {
	for _, backup := range backups {
		PrintNotice(out, fmt.Sprintf("The previous content of %s is saved as %s/%s", backup.Path, root, backup.SavedAs))
	}
}

// PrintApply reports a successful apply. record is nil if it created no release.
func PrintApply(out Output, plan *deploy.Plan, record *deploy.Record) error {
	switch {
	case out.Format == JSON:
		return printJSON(out, newJSONApply(plan, record))
	case record == nil:
		fmt.Fprintln(out.Stdout, "No changes.")
	default:
		summary := record.Summary
		fmt.Fprintf(out.Stdout, "\n%s Release %d: %d added, %d changed, %d destroyed.\n",
			out.Stdout.Green("Apply complete."), record.Number, summary.Add, summary.Change, summary.Destroy)
	}
	return nil
}
