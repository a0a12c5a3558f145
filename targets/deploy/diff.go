package deploy

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// maxDiffLines limits the lines, of both sides, from the first difference to the last.
// Diffing takes quadratic time, and a timeout would make plans differ between machines.
const maxDiffLines = 30_000

// Diff returns the hunks of a unified diff for a changed file. It returns "" for
// one that is binary, too large, or the same on both sides.
func (p *Plan) Diff(file FileChange) string {
	if file.Action != Modify || file.Old.Digest == file.New.Digest {
		return ""
	}
	before, hasOld := p.Text(file.Old)
	after, hasNew := p.Text(file.New)
	if !hasOld || !hasNew {
		return ""
	}
	return unifiedDiff(before, after)
}

func unifiedDiff(before, after string) string {
	if countDifferingLines(before, after) > maxDiffLines {
		return ""
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	oldLines, newLines, lines := differ.DiffLinesToRunes(before, after)
	var edits []udiff.Edit
	offset := 0
	for _, diff := range differ.DiffCharsToLines(differ.DiffMainRunes(oldLines, newLines, false), lines) {
		if diff.Type == diffmatchpatch.DiffEqual {
			offset += len(diff.Text)
			continue
		}
		if len(edits) == 0 || edits[len(edits)-1].End != offset {
			edits = append(edits, udiff.Edit{Start: offset, End: offset})
		}
		if edit := &edits[len(edits)-1]; diff.Type == diffmatchpatch.DiffInsert {
			edit.New += diff.Text
		} else {
			offset += len(diff.Text)
			edit.End = offset
		}
	}
	unified, _ := udiff.ToUnified("", "", before, edits,
		udiff.DefaultContextLines) // The edits are in order and in bounds.
	return unified[max(strings.Index(unified, "@@"), 0):]
}

func countDifferingLines(before, after string) int {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) + len(b)
}
