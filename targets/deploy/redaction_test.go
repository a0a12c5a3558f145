package deploy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

func TestOpenPlanRedactsTextsSavedByEarlierVersions(t *testing.T) {
	const before, after = "db.password=Hunter-1\nqueue=a\n", "db.password=Hunter-2\nqueue=a\n"
	change := FileChange{
		Source: "job.properties", Action: Modify, Cause: Foreign,
		Old: &FileVersion{Path: "w/job.properties", Digest: release.Sum([]byte(before))},
		New: &FileVersion{Path: "w/job.properties", Digest: release.Sum([]byte(after))},
	}
	plan := &Plan{
		Version: currentVersion, Changes: []Change{{Address: "design.w", Action: Modify, Files: []FileChange{change}}},
		Target: &release.Target{}, Release: &release.Release{}, Jobs: &schedule.Plan{},
		Texts: map[release.Digest]string{change.Old.Digest: before, change.New.Digest: after},
	}
	name := filepath.Join(t.TempDir(), "plan.out")
	if err := plan.Save(name); err != nil {
		t.Fatal(err)
	}
	saved, err := OpenPlan(name)
	if err != nil {
		t.Fatal(err)
	}
	defer saved.Close()
	const expected = "-db.password=(sensitive #1)\n+db.password=(sensitive #2)\n queue=a\n"
	if diff := saved.Diff(change); !strings.HasSuffix(diff, expected) {
		t.Errorf("expected the diff to end with %q, got %q", expected, diff)
	}
}
