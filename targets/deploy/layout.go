package deploy

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Format is the version of everything that this package stores or prints as JSON.
const Format = 1

var currentVersion = cluster.Version{Format: Format}

// The paths of Howdah's state, relative to a root.
const (
	headFile       = release.StateDir + "/head.json"
	journalFile    = release.StateDir + "/journal.json"
	provenanceFile = release.StateDir + "/provenance.json"
	lockDir        = release.StateDir + "/lock"
	claimPrefix    = "claim-"
	releasesDir    = release.StateDir + "/releases"
	historyDir     = release.StateDir + "/history"
	savedDir       = release.StateDir + "/saved"
	privateSuffix  = ".private.json"
)

func manifestFile(number int) string { return fmt.Sprintf("%s/%06d.json", releasesDir, number) }

func privateManifestFile(number int) string {
	return fmt.Sprintf("%s/%06d%s", releasesDir, number, privateSuffix)
}

func recordFile(number int) string { return fmt.Sprintf("%s/%06d.json", historyDir, number) }

// SavedFile returns the path at which a root keeps replaced content with digest.
func SavedFile(digest release.Digest) string { return savedDir + "/" + string(digest) }

// listReleaseNumbers lists the releases that have a file in dir, in ascending order.
func listReleaseNumbers(ctx context.Context, s store.Store, dir string) ([]int, error) {
	entries, err := s.List(ctx, dir)
	var found []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name, ".json")); err == nil {
			found = append(found, number)
		}
	}
	return found, store.IgnoreMissing(err)
}

func readDocument(ctx context.Context, s store.Store, name string, document cluster.Document) error {
	return cluster.ReadDocument(ctx, s, name, Format, document)
}

var digestSyntax = regexp.MustCompile(`^[0-9a-f]{64}$`)

func checkDigest(digest release.Digest) error {
	if !digestSyntax.MatchString(string(digest)) {
		return fmt.Errorf("%q is not a digest", digest)
	}
	return nil
}

// checkFile rejects a path or digest that no release may contain. Stored documents are untrusted input.
func checkFile(name string, digest release.Digest) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	if top, _, _ := strings.Cut(name, "/"); top == "." || strings.EqualFold(top, release.StateDir) {
		return fmt.Errorf("%q is not a path for an application's file", name)
	}
	return checkDigest(digest)
}
