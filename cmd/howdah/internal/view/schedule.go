package view

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// RunListing is the runs of one coordinator, which are computed as they are printed.
type RunListing struct {
	Coordinator *release.Coordinator
	Runs        iter.Seq2[timetable.Run, error]
}

// PrintRuns prints the runs of each listing, with secrets redacted.
func PrintRuns(out Output, listings []RunListing) error {
	w := bufio.NewWriter(out.Stdout)
	if out.Format == JSON {
		return errors.Join(writeRunsJSON(w, listings), w.Flush())
	}
	return errors.Join(writeRuns(w, listings), w.Flush())
}

// redactRuns removes secrets from the params and the URIs of each run.
func redactRuns(runs iter.Seq2[timetable.Run, error]) iter.Seq2[timetable.Run, error] {
	return func(yield func(timetable.Run, error) bool) {
		var redactor jobconf.Redactor
		for run, err := range runs {
			run.Params = redactor.RedactProperties(run.Params)
			for _, paths := range slices.Concat(run.Inputs, run.Outputs) {
				for i, uri := range paths.URIs {
					paths.URIs[i] = redactor.Redact(uri)
				}
			}
			if !yield(run, err) {
				return
			}
		}
	}
}

func writeRuns(w io.Writer, listings []RunListing) error {
	for i, listing := range listings {
		times, isEmpty := listing.Coordinator.Schedule, true
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s: %s, in %s\n", printable.Sanitize(listing.Coordinator.String()), times.Frequency, times.Zone)
		for run, err := range redactRuns(listing.Runs) {
			if err != nil {
				return fmt.Errorf("cannot evaluate the run at %s: %w", humanize.UTCTime(run.Time), err)
			}
			isEmpty = false
			writeRun(w, run, times.Zone)
		}
		if isEmpty {
			fmt.Fprintf(w, "No run in this range. The schedule starts at %s and ends at %s.\n",
				humanize.UTCTime(times.Start), humanize.UTCTime(times.End))
		}
	}
	return nil
}

func writeRun(w io.Writer, run timetable.Run, zone calendar.Zone) {
	fmt.Fprintf(w, "%s  %s\n", humanize.UTCTime(run.Time),
		run.Time.In(zone.Location()).Format("Mon 2006-01-02 15:04 MST"))
	pathListLabels := map[string]string{}
	for i, paths := range slices.Concat(run.Inputs, run.Outputs) {
		kind := "input"
		if i >= len(run.Inputs) {
			kind = "output"
		}
		text := strings.Join(paths.URIs, ", ")
		switch n := len(paths.URIs); {
		case paths.Unknown:
			text = "(resolved at run time)"
		case n == 0:
			text = "(none)"
		case n > 2:
			text = fmt.Sprintf("%s ... %s (%d paths)", paths.URIs[0], paths.URIs[n-1], n)
			pathListLabels[strings.Join(paths.URIs, ",")] = "(the paths of " + kind + " " + paths.Name + ")"
		}
		if paths.Omitted > 0 {
			text += fmt.Sprintf("; %d before first_instance are omitted", paths.Omitted)
		}
		fmt.Fprintf(w, "    %-6s %s = %s\n", kind, paths.Name, printable.Sanitize(text))
	}
	for _, name := range slices.Sorted(maps.Keys(run.Params)) {
		value, isList := pathListLabels[run.Params[name]]
		if !isList {
			value = run.Params[name]
		}
		fmt.Fprintf(w, "    param  %s = %s\n", printable.Sanitize(name), printable.Sanitize(value))
	}
}

type jsonRun struct {
	timetable.Run
	LocalTime string `json:"local_time"`
}

// writeRunsJSON streams one run per line, because the runs of several years would not fit in memory.
func writeRunsJSON(w io.Writer, listings []RunListing) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	writeSeparator := func(first bool) {
		if !first {
			fmt.Fprint(w, ",")
		}
	}
	fmt.Fprintf(w, `{"format_version":%d,"schedules":[`, formatVersion)
	for i, listing := range listings {
		writeSeparator(i == 0)
		job, _ := json.Marshal(listing.Coordinator.String())
		times, _ := json.Marshal(listing.Coordinator.Schedule)
		fmt.Fprintf(w, "\n"+`{"job":%s,"schedule":%s,"runs":[`+"\n", job, times)
		first := true
		for run, err := range redactRuns(listing.Runs) {
			if err != nil {
				return fmt.Errorf("cannot evaluate the run at %s: %w", humanize.UTCTime(run.Time), err)
			}
			writeSeparator(first)
			first = false
			localTime := run.Time.In(listing.Coordinator.Schedule.Zone.Location())
			if err := encoder.Encode(jsonRun{run, localTime.Format(time.RFC3339)}); err != nil {
				return err
			}
		}
		fmt.Fprint(w, "]}")
	}
	_, err := fmt.Fprintln(w, "]}")
	return err
}
