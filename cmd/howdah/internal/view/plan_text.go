package view

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// planWriter writes a plan as text, for a terminal or a log.
type planWriter struct {
	w      *bufio.Writer
	colors terminal.Palette
	plan   *deploy.Plan
	// firstDiffs maps a pair of old and new digests to the application under which their diff was written.
	firstDiffs map[[2]release.Digest]release.Address
}

func writePlan(stream terminal.Stream, plan *deploy.Plan) error {
	colors := stream.Palette
	v := &planWriter{bufio.NewWriter(stream), colors, plan, map[[2]release.Digest]release.Address{}}
	if plan.Target != nil {
		baseRelease := fmt.Sprint("release ", plan.Base)
		if plan.Base == 0 {
			baseRelease = "nothing deployed yet"
		}
		heading := fmt.Sprintf("Target %s: %s (%s)", plan.Target.Name, plan.Target.Root, baseRelease)
		fmt.Fprintf(v.w, "%s\n\n", printable.Sanitize(heading))
	} else {
		fmt.Fprint(v.w, "Compared with another checkout; the cluster was not read.\n\n")
	}
	if plan.Operation != "apply" && plan.Operation != "destroy" {
		fmt.Fprintf(v.w, "This is a %s.\n\n", printable.OneLine(plan.Operation))
	}
	r := planreport.New(plan)
	for _, shared := range r.Shared {
		v.writeSharedChange(shared)
	}
	// Of the applications that have only shared changes, the first of each group is shown in full, with its diffs.
	examples := map[*planreport.Application]bool{}
	for _, shared := range r.Shared {
		examples[shared.SelectExample()] = true
	}
	for _, app := range r.ListInDisplayOrder() {
		if !app.HasOnlySharedChanges() || examples[app] {
			v.writeApplication(app)
		}
	}
	notices := r.ListNotices()
	for _, notice := range notices {
		text := notice.Text
		if notice.Address != "" && notice.Code != planreport.JobNotice {
			text = string(notice.Address) + " " + text
		}
		fmt.Fprintln(v.w, colors.Yellow("Note:"), strings.TrimSuffix(printable.OneLine(text), ".")+".")
	}
	if len(notices) > 0 {
		fmt.Fprintln(v.w)
	}
	fmt.Fprintln(v.w, colors.Bold(r.Headline()))
	return v.w.Flush()
}

func (v *planWriter) writeSharedChange(shared *planreport.SharedChange) {
	fmt.Fprintf(v.w, "%s %s\n", formatActionSign(v.colors, deploy.Modify),
		v.colors.Bold(fmt.Sprintf("In %d applications", len(shared.Applications))))
	for _, line := range shared.Lines {
		fmt.Fprintln(v.w, "    *", line)
	}
	const wrapColumn = 110
	var addresses []string
	for _, app := range shared.Applications {
		addresses = append(addresses, printable.OneLine(string(app.Address)))
	}
	for line := range strings.SplitSeq(wordwrap.WrapString(strings.Join(addresses, ", "), wrapColumn), "\n") {
		fmt.Fprintln(v.w, "     ", v.colors.Dim(line))
	}
	fmt.Fprintln(v.w)
}

func formatActionSign(colors terminal.Palette, action deploy.Action) string {
	switch action {
	case deploy.Add:
		return colors.Green("+")
	case deploy.Destroy:
		return colors.Red("-")
	default:
		return colors.Yellow("~")
	}
}

func (v *planWriter) writeApplication(app *planreport.Application) {
	change := app.Change
	annotation := ""
	if change.Action == deploy.Destroy {
		annotation = " (goes to the trash)"
	} else if change.MovedFrom != "" {
		annotation = " (moved from " + printable.OneLine(string(change.MovedFrom)) + ")"
	}
	fmt.Fprintf(v.w, "%s %s%s\n", formatActionSign(v.colors, change.Action),
		v.colors.Bold(printable.OneLine(string(change.Address))), annotation)
	for _, line := range app.Summarize() {
		fmt.Fprintln(v.w, "    *", line)
	}
	for _, setting := range change.Settings {
		text := " changed"
		if setting.Old != setting.New {
			text = fmt.Sprintf(": %q -> %q", setting.Old, setting.New)
		}
		fmt.Fprintf(v.w, "    %s %s%s\n", formatActionSign(v.colors, deploy.Modify), printable.OneLine(setting.Name),
			text)
	}
	for _, file := range change.Files {
		// Content files are retained when their application is destroyed, so they are not listed.
		if change.Action != deploy.Destroy || file.Role != release.RoleContent {
			v.writeFile(change.Address, file)
		}
	}
	for _, job := range app.Jobs {
		writeJobChange(v.w, job)
	}
	fmt.Fprintln(v.w)
}

func (v *planWriter) writeFile(address release.Address, file deploy.FileChange) {
	var hunks string
	var annotations []string
	switch {
	case file.Action != deploy.Modify:
		annotations = append(annotations, humanize.ByteSize(cmp.Or(file.New, file.Old).Size))
	case file.Old.Digest != file.New.Digest:
		pair := [2]release.Digest{file.Old.Digest, file.New.Digest}
		if first, repeated := v.firstDiffs[pair]; repeated {
			annotations = append(annotations, "as in "+printable.OneLine(string(first)))
		} else if hunks = v.plan.Diff(file); hunks != "" {
			v.firstDiffs[pair] = address
		} else {
			annotations = append(annotations, fmt.Sprintf("%s -> %s, sha256 %.8s -> %.8s",
				humanize.ByteSize(file.Old.Size), humanize.ByteSize(file.New.Size), file.Old.Digest, file.New.Digest))
		}
	case file.Old.Path != file.New.Path:
		annotations = append(annotations, "moves to "+printable.OneLine(file.New.Path))
	}
	if file.Action == deploy.Modify && file.Old.Private != file.New.Private {
		access := map[bool]string{true: "unreadable", false: "readable"}[file.New.Private]
		annotations = append(annotations, "becomes "+access+" to others")
	}
	if cause := describeCause(file); cause != "" {
		annotations = append(annotations, v.colors.Yellow(cause))
	}
	fmt.Fprintf(v.w, "    %s %s", formatActionSign(v.colors, file.Action), printable.OneLine(file.Source))
	if len(annotations) > 0 {
		fmt.Fprintf(v.w, " (%s)", strings.Join(annotations, "; "))
	}
	fmt.Fprintln(v.w)
	styles := map[byte]func(string) string{'+': v.colors.Green, '-': v.colors.Red, '@': v.colors.Dim}
	for line := range strings.Lines(hunks) {
		text := printable.Sanitize(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\r", "^M"))
		if style := styles[line[0]]; style != nil {
			text = style(text)
		}
		fmt.Fprintln(v.w, "       ", text)
	}
}

func describeCause(file deploy.FileChange) string {
	switch file.Cause {
	case deploy.Edited:
		return "edited on the target; the edit is saved first"
	case deploy.Deleted:
		return "missing from the target"
	case deploy.Interrupted:
		return "from an interrupted apply"
	case deploy.Foreign:
		if file.Action == deploy.Modify && file.Old.Digest == file.New.Digest {
			return "adopts a file that the project did not deploy, with the same content"
		}
		return "adopts a file that the project did not deploy; it is saved first"
	default:
		return ""
	}
}

// writeJobChange writes the change to one schedule, indented under its application's heading.
func writeJobChange(w io.Writer, change schedule.Change) {
	writeLine := func(format string, arguments ...any) {
		fmt.Fprintln(w, "      "+printable.Sanitize(fmt.Sprintf(format, arguments...)))
	}
	heading := fmt.Sprintf("%s %s", change.Action, change.Job)
	if change.Action == schedule.ActionUpdate {
		heading += " in place"
	}
	if change.ID != "" {
		heading += " (job " + change.ID + ")"
	}
	fmt.Fprintln(w, "    "+printable.Sanitize(heading))
	for _, drift := range change.Drift {
		writeLine("drift: %s", drift)
	}
	for _, reason := range change.Reasons {
		writeLine("%s", reason)
	}
	before, after := humanize.TimeList(change.Before, change.Zone), humanize.TimeList(change.After, change.Zone)
	switch {
	case before != after && change.Action != schedule.ActionStart:
		writeLine("next runs before: %s", before)
		writeLine("next runs after:  %s", after)
	case len(change.After) > 0:
		writeLine("next runs: %s", after)
	}
	if past := change.CatchUp; past.Count > 0 {
		writeLine("catches up: launches %s, from %s", humanize.Count(past.Count, "past run"),
			humanize.ZonedTime(past.First, change.Zone))
	}
	if past := change.Skipped; past.Count > 0 {
		writeLine("skips %s, from %s (catch_up = false)", humanize.Count(past.Count, "past run"),
			humanize.ZonedTime(past.First, change.Zone))
	}
	for _, name := range change.Needs {
		writeLine("apply needs sensitive param %s: HOWDAH_PARAM_%[1]s, or --param", name)
	}
}
