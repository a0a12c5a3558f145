package deploy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// Scope selects the applications of a plan, and whether it deploys or removes them.
type Scope struct {
	// Only contains the selectors (addresses or labels) of the applications to plan. Empty means all.
	Only []string
	// Destroy plans their removal.
	Destroy bool
}

const operationApply = "apply"

// desiredState is the whole release that a root will contain.
type desiredState struct {
	operation string
	release   *release.Release
	// only is nil if every application is in scope.
	only map[release.Address]bool
	// origin is the manifest that a rollback or restore takes its files from.
	origin  *Manifest
	notices []Notice
}

func (goal *desiredState) selects(address release.Address) bool {
	return goal.only == nil || goal.only[address]
}

// newDesiredState overlays the part of desired that is in scope on deployed.
func newDesiredState(desired, deployed *release.Release, scope Scope) (*desiredState, error) {
	goal := &desiredState{operation: operationApply}
	source := desired
	if scope.Destroy {
		goal.operation, source = "destroy", &release.Release{Project: desired.Project}
	}
	if len(scope.Only) == 0 {
		goal.release = source
		return goal, nil
	}
	candidates := slices.Compact(slices.Sorted(slices.Values(slices.Concat(desired.Addresses(), deployed.Addresses()))))
	var named []release.Address
	for _, selector := range scope.Only {
		found, err := release.Select(selector, candidates)
		if err != nil {
			return nil, err
		}
		named = append(named, found...)
	}
	dependencies := findCallDependencies(source, deployed)
	for selected := named; ; {
		goal.only = newSet(selected)
		goal.release = goal.merge(source, deployed)
		more := slices.Concat(schedule.ExpandToBundles(selected, desired, deployed), goal.listPathConflicts())
		for address := range goal.only {
			more = append(more, dependencies[address]...)
		}
		for _, move := range desired.Moves {
			if goal.only[move.From] || goal.only[move.To] {
				more = append(more, move.From, move.To)
			}
		}
		more = slices.DeleteFunc(more, goal.selects)
		if len(more) == 0 {
			break
		}
		selected = slices.Concat(selected, more)
	}
	isRequested := newSet(named)
	for _, address := range candidates {
		if goal.only[address] && !isRequested[address] {
			goal.notices = append(goal.notices, Notice{
				address, NoticeWidened, "is in the plan too, because it cannot be changed apart from what --only names",
			})
		}
	}
	return goal, nil
}

func newSet[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func (goal *desiredState) merge(source, deployed *release.Release) *release.Release {
	merged := &release.Release{Project: source.Project}
	for _, application := range source.Applications {
		if goal.only[application.Address] {
			merged.Applications = append(merged.Applications, application)
		}
	}
	for _, application := range deployed.Applications {
		if !goal.only[application.Address] {
			merged.Applications = append(merged.Applications, application)
		}
	}
	slices.SortFunc(merged.Applications, func(a, b *release.Application) int { return cmp.Compare(a.Address, b.Address) })
	for _, move := range source.Moves {
		if goal.only[move.To] {
			merged.Moves = append(merged.Moves, move)
		}
	}
	return merged
}

// listPathConflicts lists the applications that need different content at a path than another application does.
func (goal *desiredState) listPathConflicts() []release.Address {
	first, conflicting := map[string]OwnedFile{}, map[release.Address]bool{}
	for _, application := range goal.release.Applications {
		for _, file := range application.Files {
			if other, seen := first[file.Path]; !seen {
				first[file.Path] = OwnedFile{application.Address, file}
			} else if other.Digest != file.Digest {
				conflicting[other.Address], conflicting[application.Address] = true, true
			}
		}
	}
	return slices.Sorted(maps.Keys(conflicting))
}

// checkRootOwner rejects a plan that appears to come from the wrong project directory.
func checkRootOwner(desired *release.Release, current *state, scope Scope) error {
	deployed := current.manifest.Release
	owner, addresses := deployed.Project, deployed.Addresses()
	if len(addresses) == 0 {
		owner, addresses = current.journal.Project, current.journal.Addresses
	}
	known := newSet(desired.Addresses())
	for _, move := range desired.Moves {
		known[move.From] = true
	}
	switch {
	case len(addresses) == 0:
		return nil
	case owner != "" && desired.Project != owner:
		return newOtherProjectError(owner, desired.Project)
	case len(scope.Only) > 0 && desired.Project == owner, len(known) == 0 && scope.Destroy:
		return nil
	case len(known) == 0:
		return fmt.Errorf("this directory declares no application, and the root contains %s; to remove them all, "+
			"use --destroy", cluster.FormatTruncatedList(addresses))
	case owner == "" && !slices.ContainsFunc(addresses, func(address release.Address) bool { return known[address] }):
		return fmt.Errorf("the root contains %s, and this directory declares none of them, "+
			"so it looks like another project; "+
			"if it is the same one, add a moved block for what you renamed, "+
			"or remove the old applications with --only", cluster.FormatTruncatedList(addresses))
	}
	return nil
}

func newOtherProjectError(owner, project string) error {
	if project == "" {
		return fmt.Errorf("the root belongs to project %q, and this directory has no project block; "+
			"check the directory and the target's root", owner)
	}
	return fmt.Errorf("the root belongs to project %q, not %q; give each project a root of its own", owner, project)
}

// CheckOwner returns an error if the root belongs to another project or target. Plan checks this itself.
func (s *Deployer) CheckOwner(ctx context.Context, project string) error {
	manifest, err := ReadManifest(ctx, s.Store)
	if err != nil {
		return err
	}
	if owner := manifest.Release.Project; owner != "" && owner != project {
		return newOtherProjectError(owner, project)
	}
	return CheckTarget(ctx, s.Store, s.Target)
}

// CheckDeployed returns an error unless the root has exactly the files of release number. A backfill or a rerun that
// started during an unfinished apply could combine the files of two releases.
func (s *Deployer) CheckDeployed(ctx context.Context, number int) error {
	current, err := readState(ctx, s.Store)
	switch {
	case err != nil:
		return err
	case current.journal.isPending():
		return fmt.Errorf("an apply by %s has not finished; wait for it, or run `howdah apply` first",
			current.journal.Author)
	case current.manifest.Number != number:
		return fmt.Errorf("release %d has replaced release %d meanwhile; run this command again",
			current.manifest.Number, number)
	}
	return s.Schedule().CheckIdentities(ctx, current.manifest.Release)
}
