package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// PlanRestore plans to restore the applications that selectors match from the trash. A bundle is restored with its
// members.
func (s *Deployer) PlanRestore(ctx context.Context, selectors []string) (*Plan, error) {
	current, err := readState(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	manifest := current.manifest
	chosen, err := manifest.SelectTrash(selectors)
	if err != nil {
		return nil, err
	}
	goal := &desiredState{operation: "restore", only: map[release.Address]bool{}, origin: manifest}
	for _, trashed := range chosen {
		goal.only[trashed.Application.Address] = true
	}
	if err := goal.addBundleParts(manifest.Trash); err != nil {
		return nil, err
	}
	goal.release = goal.merge(manifest.getTrashAsRelease(), manifest.Release)
	renames, err := s.Schedule().ReadRenames(ctx)
	if err != nil {
		return nil, err
	}
	for _, trashed := range manifest.Trash {
		if !goal.only[trashed.Application.Address] {
			continue
		}
		if address := trashed.Application.Address; manifest.Release.Application(renames[address]) != nil {
			return nil, fmt.Errorf("cannot restore %s from the trash: it is deployed as %s", address, renames[address])
		}
		since, err := s.readRecords(ctx, manifest.Number, trashed.Release-1)
		if err == nil {
			err = errors.Join(checkMembers(trashed, goal.release), checkCallees(trashed, goal.release, since))
		}
		if err != nil {
			return nil, err
		}
	}
	plan, err := s.planDesiredState(ctx, current, goal)
	if err != nil {
		return nil, err
	}
	plan.addNotInSourceNotice()
	return plan, nil
}

// addBundleParts adds to the selection the members of its bundles, and the bundle that was removed together with
// selected coordinators, if it has no other member.
func (goal *desiredState) addBundleParts(trash []Trashed) error {
	removedIn := map[release.Address]int{}
	for _, trashed := range trash {
		removedIn[trashed.Application.Address] = trashed.Release
	}
	requested := maps.Clone(goal.only)
	for _, bundle := range trash {
		if bundle.Application.Kind != release.KindBundle || bundle.Application.Job == nil {
			continue
		}
		address := bundle.Application.Address
		var selected, others []release.Address
		for _, member := range bundle.Application.Job.Coordinators {
			if requested[member.Address] && removedIn[member.Address] == bundle.Release {
				selected = append(selected, member.Address)
			} else {
				others = append(others, member.Address)
			}
		}
		switch {
		case requested[address]:
			for _, member := range others {
				if removedIn[member] > 0 {
					goal.widenRestore(member, "it is a member of "+string(address))
				}
			}
		case len(selected) > 0 && len(others) == 0:
			goal.widenRestore(address, string(selected[0])+" runs only as its member")
		case len(selected) > 0:
			return fmt.Errorf("%s ran only as a member of %s, which has other members; "+
				"restore them all with `howdah trash restore %[2]s`, or restore its block in the source and apply",
				selected[0], address)
		}
	}
	return nil
}

func (goal *desiredState) widenRestore(address release.Address, reason string) {
	if !goal.only[address] {
		goal.only[address] = true
		goal.notices = append(goal.notices, Notice{address, NoticeWidened, "is restored too, because " + reason})
	}
}

// checkMembers rejects a bundle whose members are no longer as they were, and a schedule that would run twice.
func checkMembers(trashed Trashed, restored *release.Release) error {
	if trashed.Application.Job == nil {
		return nil
	}
	for _, instance := range trashed.Application.Job.Coordinators {
		if instance.Address == "" {
			continue
		}
		for _, other := range restored.Coordinators() {
			if other.Address == instance.Address && other.Owner() != instance.Owner() &&
				(other.Bundle == "" || instance.Bundle == "" || other.Revision == instance.Revision) {
				return newRestoreError(trashed, "%s would run both in it and in %s", instance.Address, other.Owner())
			}
		}
		coordinator := restored.Application(instance.Address)
		if coordinator == nil || !slices.ContainsFunc(coordinator.Files, func(file release.File) bool {
			return file.Path == instance.Definition && file.Digest == instance.Digest
		}) {
			return newRestoreError(trashed, "its member %s has changed since", instance.Address)
		}
	}
	return nil
}

// checkCallees rejects an application that starts a workflow by its path, unless that workflow is as it was when the
// application was removed. since are the records from that release on.
func checkCallees(trashed Trashed, restored *release.Release, since []*HistoryEntry) error {
	copies := trashed.Application.PinnedCopies()
	for _, address := range slices.Sorted(slices.Values(listCallees(trashed.Application, restored.Application))) {
		callee := restored.Application(address)
		if copies[address] != "" || callee != nil && callee.Kind.IsScheduled() ||
			trashed.Application.Kind == release.KindBundle {
			continue
		}
		if callee == nil {
			return fmt.Errorf("cannot restore %s without %s, which it starts; name both",
				trashed.Application.Address, address)
		}
		for _, record := range since {
			if slices.ContainsFunc(record.Changes, func(change RecordedChange) bool {
				return change.Address == address && change.Action == Modify
			}) {
				return newRestoreError(trashed, "it starts %s by its path, which release %d has changed, "+
					"so a run would combine two releases", address, record.Number)
			}
		}
	}
	return nil
}

func newRestoreError(trashed Trashed, format string, arguments ...any) error {
	return fmt.Errorf("cannot restore %s from the trash: %s; restore its block in the source, and apply",
		trashed.Application.Address, fmt.Sprintf(format, arguments...))
}
