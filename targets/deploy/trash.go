package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// SelectTrash returns the removed applications that selectors match, or all of them if there are no selectors.
func (m *Manifest) SelectTrash(selectors []string) ([]Trashed, error) {
	if len(selectors) == 0 {
		return m.Trash, nil
	}
	var chosen []release.Address
	for _, selector := range selectors {
		found, err := release.Select(selector, m.getTrashAsRelease().Addresses())
		if err != nil {
			return nil, fmt.Errorf("%q does not match exactly one block in the trash; "+
				"`howdah trash list` shows the addresses", selector)
		}
		chosen = append(chosen, found...)
	}
	return slices.DeleteFunc(slices.Clone(m.Trash), func(t Trashed) bool {
		return !slices.Contains(chosen, t.Application.Address)
	}), nil
}

func (m *Manifest) getTrashAsRelease() *release.Release {
	return &release.Release{Project: m.Release.Project, Applications: m.listApplications()[len(m.Release.Applications):]}
}

// EmptyTrash permanently removes applications from the trash, and deletes those of
// their files that no kept release or unfinished job refers to.
func (s *Deployer) EmptyTrash(ctx context.Context, chosen []Trashed) (result *GarbageCollectionResult, err error) {
	if len(chosen) == 0 {
		return newGarbageCollectionResult(), nil
	}
	err = s.WithLock(ctx, "trash empty", func(s *Deployer) error {
		current, err := readState(ctx, s.Store)
		if err != nil {
			return err
		}
		if current.journal.isPending() {
			return fmt.Errorf("an apply by %s has not finished; apply first", current.journal.Author)
		}
		last := current.manifest
		next := &Manifest{
			Version: currentVersion, Number: last.Number + 1, Release: last.Release, Stamps: last.Stamps,
			Packs: map[release.Digest]release.Digest{},
		}
		purged := &Manifest{Release: &release.Release{}, Packs: last.Packs}
		for _, trashed := range last.Trash {
			if slices.ContainsFunc(chosen, func(c Trashed) bool {
				return c.Application.Address == trashed.Application.Address && c.Release == trashed.Release
			}) {
				purged.Trash = append(purged.Trash, trashed)
			} else {
				next.Trash = append(next.Trash, trashed)
			}
		}
		if len(purged.Trash) != len(chosen) {
			return errors.New("the trash has changed; check it with `howdah trash list`")
		}
		next.inheritPacks(last)
		if err := s.publishRelease(ctx, next, &Record{Operation: "trash empty"}); err != nil {
			return err
		}
		result, err = s.deletePurgedFiles(ctx, purged, next.Number)
		return err
	})
	return result, err
}
