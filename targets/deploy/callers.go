package deploy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// listCallees returns the applications that caller starts, directly or not, in no particular order.
// find returns the application at an address; one for which it returns nil is listed and not followed.
func listCallees(caller *release.Application, find func(release.Address) *release.Application) []release.Address {
	visited := map[release.Address]bool{}
	for queue := slices.Clone(caller.Uses); len(queue) > 0; queue = queue[1:] {
		if visited[queue[0]] {
			continue
		}
		visited[queue[0]] = true
		if callee := find(queue[0]); callee != nil {
			queue = append(queue, callee.Uses...)
		}
	}
	return slices.Collect(maps.Keys(visited))
}

// isCalledByPath reports whether callers start the application from its own directory, and not from a pinned copy.
func isCalledByPath(application *release.Application) bool {
	return application != nil && (application.Layout == release.Classic || application.Kind.IsScheduled())
}

// findCallDependencies maps each application to those that must be in any plan that it is in: the deployed callers
// that would otherwise run another version of it, and the changed callees that it starts by path.
func findCallDependencies(desired, deployed *release.Release) map[release.Address][]release.Address {
	changed := map[release.Address]bool{}
	for _, address := range slices.Concat(desired.Addresses(), deployed.Addresses()) {
		changed[address] = differsForCallers(deployed.Application(address), desired.Application(address))
	}
	// A deployed caller can contain the pinned copy of a callee that is not deployed itself.
	findDeployed := func(address release.Address) *release.Application {
		return cmp.Or(deployed.Application(address), desired.Application(address))
	}
	dependencies := map[release.Address][]release.Address{}
	for _, caller := range deployed.Applications {
		deployedCopies, desiredCopies := caller.PinnedCopies(), map[release.Address]string{}
		if next := desired.Application(caller.Address); next != nil {
			desiredCopies = next.PinnedCopies()
		}
		for _, callee := range listCallees(caller, findDeployed) {
			isCopyOutdated := desiredCopies[callee] != "" && desiredCopies[callee] != deployedCopies[callee]
			if changed[callee] || isCopyOutdated {
				dependencies[callee] = append(dependencies[callee], caller.Address)
			}
		}
	}
	for _, caller := range desired.Applications {
		for _, callee := range listCallees(caller, desired.Application) {
			if changed[callee] && isCalledByPath(desired.Application(callee)) {
				dependencies[caller.Address] = append(dependencies[caller.Address], callee)
			}
		}
	}
	return dependencies
}

// differsForCallers reports whether two versions of an application, either of which may be nil, differ in
// their files, job properties or params.
func differsForCallers(before, after *release.Application) bool {
	if before == nil || after == nil {
		return before != after
	}
	isSameFile := func(a, b release.File) bool {
		return a.Path == b.Path && a.Private == b.Private && (a.Digest == b.Digest || a.Role == release.RoleProperties)
	}
	isSameParam := func(a, b release.Param) bool {
		a.Check, b.Check = nil, nil
		return reflect.DeepEqual(a, b)
	}
	return before.Layout != after.Layout || !maps.Equal(before.Properties, after.Properties) ||
		!slices.EqualFunc(before.Files, after.Files, isSameFile) ||
		!slices.EqualFunc(before.Params, after.Params, isSameParam)
}
