package schedule

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// A saved plan stores the basis digest, and apply rejects the plan as stale if it computes a different one.
func TestBasisDigestIsStable(t *testing.T) {
	const expected = "35df67d929974c7e2fac52288cc6ac114087aa7ec2f8ffb8d98ff9555d251be2"
	root, err := zip.OpenReader("../../testdata/format-1/target.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	data, err := fs.ReadFile(root, ledgerFile)
	if err != nil {
		t.Fatal(err)
	}
	state := State{live: map[string]*liveJob{}}
	if err := json.Unmarshal(data, &state.ledger); err != nil {
		t.Fatal(err)
	}
	for _, j := range state.ledger.listJobs() {
		live := &liveJob{Coordinator: &oozie.Coordinator{}}
		live.Path, live.Status, live.Concurrency = documentPath(j.Token), "SUSPENDED", 2
		live.End.Time = time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)
		state.live[j.Token] = live
	}
	if actual := state.computeBasis(); actual != expected {
		t.Errorf("basis is %s, expected %s", actual, expected)
	}
}
