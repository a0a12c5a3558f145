package cluster

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
)

func TestPollerTimeout(t *testing.T) {
	for name, test := range map[string]struct {
		timeout      time.Duration
		progressCall int
		// expected are the times of the calls, in seconds.
		expected []float64
	}{
		"zero evaluates once":     {0, 0, []float64{0}},
		"last call is at timeout": {10 * time.Second, 0, []float64{0, 1, 3, 7, 10}},
		"progress restarts it":    {5 * time.Second, 3, []float64{0, 1, 3, 4, 6, 8}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				poller, start := Poller{InitialInterval: time.Second, Multiplier: 2, Timeout: test.timeout}, time.Now()
				var actual []float64
				err := poller.WaitUntil(t.Context(), func() (bool, error) {
					actual = append(actual, time.Since(start).Seconds())
					if len(actual) == test.progressCall {
						poller.RecordProgress()
					}
					return false, nil
				})
				if !errors.Is(err, ErrPollTimeout) || !slices.Equal(actual, test.expected) {
					t.Errorf("got %v after calls at %v, expected calls at %v", err, actual, test.expected)
				}
			})
		})
	}
}

func TestPollerStopsOnErrorAndOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("interrupt"))
	for conditionErr, expected := range map[error]error{io.EOF: io.EOF, nil: context.Canceled} {
		poller := Poller{Timeout: NoTimeout}
		if err := poller.WaitUntil(ctx, func() (bool, error) { return false, conditionErr }); !errors.Is(err, expected) {
			t.Errorf("got %v, expected %v", err, expected)
		}
	}
}

func TestRelativizePath(t *testing.T) {
	for appPath, expected := range map[string]string{
		"hdfs://nn:8020/apps/a/": "a", "webhdfs://nn/apps//a": "a", "/apps/a/b.xml": "a/b.xml",
		"hdfs://nn/apps2/a": "", "hdfs://nn/apps": "", "hdfs://nn/apps/../a": "", "": "",
	} {
		actual, isUnderRoot := RelativizePath(&release.Target{Root: "hdfs://nn/apps"}, appPath)
		if isUnderRoot != (expected != "") || isUnderRoot && actual != expected {
			t.Errorf("%q: got %q, %t, expected %q", appPath, actual, isUnderRoot, expected)
		}
	}
}

func TestFailedAtomicWriteLeavesOnlyThePreviousFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	writeText := func(text string, result error) error {
		return WriteFileAtomically(name, 0o640, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		})
	}
	if err := writeText("old", nil); err != nil {
		t.Fatal(err)
	}
	err := writeText("new", io.ErrUnexpectedEOF)
	data, _ := os.ReadFile(name)
	entries, _ := os.ReadDir(filepath.Dir(name))
	info, _ := os.Stat(name)
	if !errors.Is(err, io.ErrUnexpectedEOF) || string(data) != "old" || len(entries) != 1 || info.Mode() != 0o640 {
		t.Errorf("got %v, the content %q, the mode %v and the entries %v", err, data, info.Mode(), entries)
	}
}
