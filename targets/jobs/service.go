// Package jobs runs deployed applications on Oozie, follows and controls their
// jobs, and describes them in the project's terms. Whatever it returns has the
// values of sensitive params masked.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Service is a target's Oozie, with what is known of the applications that run there.
type Service struct {
	cluster.Connection
	// Deployed is the root's current release, and Source the project as it is now. Either may be empty.
	Deployed, Source *release.Release
	// Root is nil if the root has not been read.
	Root Root

	ownersMutex sync.Mutex
	owners      ownerCache
}

// ErrNoOozie is the error for a target without an Oozie server.
var ErrNoOozie = errors.New("the target has no Oozie: set oozie_url in its block, or OOZIE_URL")

// mergeKnownApplications returns the deployed applications, and those that are only in the source.
func (s *Service) mergeKnownApplications() *release.Release {
	both := &release.Release{Applications: slices.Concat(s.Deployed.Applications, s.Source.Applications)}
	slices.SortStableFunc(both.Applications, func(a, b *release.Application) int {
		return strings.Compare(string(a.Address), string(b.Address))
	})
	both.Applications = slices.CompactFunc(both.Applications, func(a, b *release.Application) bool {
		return a.Address == b.Address
	})
	return both
}

var stepSuffixPattern = regexp.MustCompile(`@[\w-]+(\["[^"]*"\])?$`)

// Resolve returns selector if it is a job id, and otherwise the id of the newest job of the application it matches.
// A suffix @STEP is kept.
func (s *Service) Resolve(ctx context.Context, selector string) (string, error) {
	_, _, _, err := oozie.ParseID(selector)
	if err == nil {
		return selector, nil
	}
	// No address starts with a digit.
	if strings.IndexAny(selector, "0123456789") == 0 {
		return "", err
	}
	// An @ in a for_each key is part of the address.
	stepSuffix := stepSuffixPattern.FindString(selector)
	application, err := s.mergeKnownApplications().Find(strings.TrimSuffix(selector, stepSuffix))
	if err != nil {
		return "", err
	}
	rows, err := s.ListOf(ctx, application, 1)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", fmt.Errorf("%s has no recent job on this target", application.Address)
	}
	return rows[0].ID + stepSuffix, nil
}

// newPoller returns a poller whose intervals are short at first, since users mostly watch short jobs.
func newPoller(timeout time.Duration) *cluster.Poller {
	return &cluster.Poller{
		InitialInterval: 50 * time.Millisecond, Multiplier: 1.125, MaxInterval: 5 * time.Second, Timeout: timeout,
	}
}
