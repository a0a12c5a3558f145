package schedule

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// matchEntries finds the index of the ledger entry of each desired instance, so that an instance
// keeps its history when it is renamed, or joins or leaves a bundle.
func matchEntries(desired []*release.Coordinator, entries []*entry, moves []release.Move) map[*release.Coordinator]int {
	newAddress := map[release.Address]release.Address{}
	for _, move := range moves {
		newAddress[move.From] = move.To
	}
	names := func(e *entry) []release.Identity {
		all := append([]release.Identity{e.Identity}, e.PreviousIdentities...)
		moved := e.Identity
		for _, address := range []*release.Address{&moved.Address, &moved.Bundle} {
			if to, found := newAddress[*address]; found {
				*address = to
			}
		}
		return append(all, moved)
	}
	whole := func(i release.Identity) release.Identity { return i }
	// Each pass compares fewer fields. A key that two instances share matches neither.
	passes := []struct {
		names func(*entry) []release.Identity
		key   func(release.Identity) release.Identity
	}{
		{func(e *entry) []release.Identity { return []release.Identity{e.Identity} }, whole},
		{names, whole},
		{names, func(i release.Identity) release.Identity {
			if i.Member == "" {
				return release.Identity{}
			}
			return release.Identity{Bundle: i.Bundle, Member: i.Member}
		}},
		{names, func(i release.Identity) release.Identity { return release.Identity{Address: i.Address} }},
	}
	matched, taken := map[*release.Coordinator]int{}, map[int]bool{}
	for _, removed := range []bool{false, true} {
		for _, pass := range passes {
			candidates, claims := map[release.Identity][]int{}, map[release.Identity]int{}
			for i, e := range entries {
				if taken[i] || e.Removed != removed {
					continue
				}
				for _, name := range pass.names(e) {
					if key := pass.key(name); !slices.Contains(candidates[key], i) {
						candidates[key] = append(candidates[key], i)
					}
				}
			}
			open := slices.DeleteFunc(slices.Clone(desired), func(desiredInstance *release.Coordinator) bool {
				_, done := matched[desiredInstance]
				return done
			})
			for _, desiredInstance := range open {
				claims[pass.key(desiredInstance.Identity)]++
			}
			for _, desiredInstance := range open {
				key := pass.key(desiredInstance.Identity)
				found := candidates[key]
				if key == (release.Identity{}) || claims[key] > 1 || len(found) == 0 || len(found) > 1 && !removed {
					continue
				}
				if i := found[len(found)-1]; !taken[i] {
					matched[desiredInstance], taken[i] = i, true
				}
			}
		}
	}
	return matched
}

// ExpandToBundles extends a selection so that it includes a bundle with all its
// coordinators, in any of the releases: neither can be applied alone.
func ExpandToBundles(selected []release.Address, releases ...*release.Release) []release.Address {
	chosen := map[release.Address]bool{}
	for _, address := range selected {
		chosen[address] = true
	}
	selected = slices.Clone(selected)
	for grown := true; grown; {
		grown = false
		for _, r := range releases {
			for _, instance := range r.Coordinators() {
				if instance.Bundle == "" || instance.Address == "" ||
					chosen[instance.Bundle] == chosen[instance.Address] {
					continue
				}
				if chosen[instance.Bundle] {
					selected = append(selected, instance.Address)
				} else {
					selected = append(selected, instance.Bundle)
				}
				chosen[instance.Bundle], chosen[instance.Address], grown = true, true, true
			}
		}
	}
	return selected
}
