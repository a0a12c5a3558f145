package schedule

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func openLedger(t *testing.T, data []byte) *ledger {
	t.Helper()
	files := storetest.NewMemory()
	if err := store.WriteFile(t.Context(), files, ledgerFile, data, false); err != nil {
		t.Fatal(err)
	}
	l, err := readLedger(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	l.migrateTimelines()
	return l
}

func TestLedgerOfFormat1IsMigrated(t *testing.T) {
	root, err := zip.OpenReader("../../testdata/format-1/target.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	data, err := fs.ReadFile(root, ledgerFile)
	if err != nil {
		t.Fatal(err)
	}
	l := openLedger(t, data)
	if l.Format != ledgerFormat || len(l.Entries) != 2 {
		t.Fatalf("the ledger is %+v", l)
	}
	for _, e := range l.Entries {
		earlier := e.Jobs[0].Schedule.Back(midnight)
		if due := computeDue(e.Timeline, earlier, time.Time{}); len(due.ranges) > 0 {
			t.Errorf("%s has the due times %+v, although its job has them all", e.Identity, due.ranges)
		}
	}
}

func TestMigrationKeepsCoveredTimesAndBackfills(t *testing.T) {
	const daily = `{"frequency":{"count":1,"unit":"DAY"},"start":"2027-03-01T02:00:00Z","end":"2027-03-10T12:00:00Z",` +
		`"zone":"UTC","server_zone":"UTC"}`
	l := openLedger(t, []byte(`{"format":1,"entries":[{"identity":{"address":"coordinator.z"},`+
		`"formerly":[{"address":"coordinator.a"}],"removed":true,"covered":"2027-03-10T12:00:00Z",`+
		`"jobs":[{"token":"t","id":"1-C","phase":"closed","schedule":`+daily+`}]}],"backfills":[`+
		`{"identity":{"address":"coordinator.a"},"job":{"token":"u","phase":"open","concurrency":4,"schedule":`+daily+`}},`+
		`{"identity":{"address":"coordinator.b"},"job":{"token":"v","phase":"open","schedule":`+daily+`}}]}`))
	renamed, unstarted := l.Entries[0], l.Entries[1]
	if backfill := renamed.Jobs[1]; backfill.Backfill.Concurrency != 4 || len(renamed.listOpenJobs()) > 0 ||
		!unstarted.Jobs[0].isBackfill() || unstarted.hasScheduleHistory() {
		t.Errorf("the entries are %+v and %+v", renamed, unstarted)
	}
	later := *renamed.Jobs[0].Schedule
	later.Start, later.End = later.Start.Add(20*time.Hour), endOfTime
	if due := computeDue(renamed.Timeline, later, time.Time{}); len(due.ranges) != 1 ||
		!due.ranges[0].first.Equal(atHour(46)) {
		t.Errorf("the due times are %+v, expected them to start on the next day", due.ranges)
	}
}

func TestLedgerOfFormat2OpensWhole(t *testing.T) {
	data, err := os.ReadFile("../../testdata/format-2/ledger.json")
	if err != nil {
		t.Fatal(err)
	}
	l := openLedger(t, data)
	var expected bytes.Buffer
	if err := json.Compact(&expected, data); err != nil {
		t.Fatal(err)
	}
	if actual, _ := cluster.EncodeDocument(l); !bytes.Equal(actual, expected.Bytes()) {
		t.Errorf("the ledger is stored again as\n%s\nexpected\n%s", actual, &expected)
	}
	killed := l.Entries[2]
	due := computeDue(killed.Timeline, *killed.Jobs[0].Schedule, time.Time{})
	if past := due.countBefore(time.Date(2027, time.January, 9, 16, 0, 0, 0, time.UTC)); past.Count != 2 {
		t.Errorf("%+v are due, expected the two runs that were waiting", past)
	}
}
