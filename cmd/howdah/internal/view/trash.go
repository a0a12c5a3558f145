package view

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

type jsonTrashed struct {
	Address     release.Address `json:"address"`
	Type        string          `json:"type"`
	Owner       string          `json:"owner"`
	Description string          `json:"description"`
	Release     int             `json:"removed_in_release"`
	Time        time.Time       `json:"removed_at"`
	Author      string          `json:"removed_by"`
}

func newJSONTrash(trash []deploy.Trashed) []jsonTrashed {
	rows := make([]jsonTrashed, len(trash))
	for i, t := range trash {
		a := t.Application
		rows[i] = jsonTrashed{a.Address, formatType(a), a.Owner, a.Description, t.Release, t.Time, t.Author}
	}
	return rows
}

// WriteTrash writes trash as a table.
func WriteTrash(w io.Writer, trash []deploy.Trashed) {
	if len(trash) == 0 {
		fmt.Fprintln(w, "The trash is empty.")
		return
	}
	rows := [][]string{{"ADDRESS", "TYPE", "OWNER", "RELEASE", "REMOVED", "BY"}}
	for _, t := range newJSONTrash(trash) {
		rows = append(rows, []string{
			string(t.Address), t.Type, t.Owner, strconv.Itoa(t.Release), t.Time.Format(time.RFC3339), t.Author,
		})
	}
	writeColumns(w, "", rows)
}

// PrintTrash lists the applications in trash.
func PrintTrash(out Output, trash []deploy.Trashed) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Trash []jsonTrashed `json:"trash"`
		}{newJSONTrash(trash)})
	}
	WriteTrash(out.Stdout, trash)
	return nil
}

// PrintTrashPurge reports the purge of applicationCount applications from the trash.
func PrintTrashPurge(out Output, result *deploy.GarbageCollectionResult, applicationCount int) error {
	return printDeletions(out, result, "Purged "+humanize.Count(applicationCount, "application")+" and deleted", false)
}

// PrintGarbageCollection reports what `howdah gc` deleted or, if isDryRun is true, would delete.
func PrintGarbageCollection(out Output, result *deploy.GarbageCollectionResult, isDryRun bool) error {
	releases := humanize.Count(len(result.Releases), "release")
	if isDryRun {
		return printDeletions(out, result, "Would remove "+releases+" and delete", true)
	}
	return printDeletions(out, result, "Removed "+releases+" and deleted", false)
}

func printDeletions(out Output, result *deploy.GarbageCollectionResult, prefix string, listFiles bool) error {
	if out.Format == JSON {
		return printJSON(out, result)
	}
	if listFiles {
		for _, name := range result.Files {
			fmt.Fprintln(out.Stdout, " ", formatActionSign(out.Stdout.Palette, deploy.Destroy),
				printable.Sanitize(name))
		}
	}
	fmt.Fprintf(out.Stdout, "%s %s (%s).\n", prefix,
		humanize.Count(len(result.Files), "file"), humanize.ByteSize(result.Bytes))
	for _, number := range result.InUse {
		fmt.Fprintf(out.Stdout, "Release %d is retained, because an unfinished job reads its files.\n", number)
	}
	for _, name := range result.Edited {
		fmt.Fprintf(out.Stdout, "%s is retained, because it was modified outside Howdah.\n", printable.Sanitize(name))
	}
	if result.Kept > 0 {
		fmt.Fprintf(out.Stdout, "Left %s that kept releases or jobs may need, for a later gc.\n",
			humanize.Count(result.Kept, "file"))
	}
	return nil
}
