package release

import (
	"fmt"
	"regexp"
	"strings"
)

// Address names an application: design.x, workflow.x["key"], module.m.coordinator.y.
type Address string

// addressSegmentPattern matches one `.name` segment of an address, with its key.
var addressSegmentPattern = regexp.MustCompile(`([^.\[]+)(\["(?:[^"\\]|\\.)*"\])?`)

// Label is the block's own label, without modules, kind or key.
func (a Address) Label() string {
	label, _ := a.splitLastSegment()
	return label
}

func (a Address) splitLastSegment() (label, key string) {
	segments := addressSegmentPattern.FindAllStringSubmatch(string(a), -1)
	if len(segments) == 0 {
		return "", ""
	}
	last := segments[len(segments)-1]
	return last[1], last[2]
}

// IsWithin reports whether a is outer, an instance of outer, or in the module outer.
func (a Address) IsWithin(outer string) bool {
	rest, found := strings.CutPrefix(string(a), outer)
	return found && (rest == "" || rest[0] == '[' || rest[0] == '.' && strings.HasPrefix(outer, "module."))
}

// Select returns the candidates that selector matches. A selector is an address, a block with all of its instances,
// a module, or a bare label that only one block has.
func Select(selector string, candidates []Address) ([]Address, error) {
	var found []Address
	for _, address := range candidates {
		if address.IsWithin(selector) {
			found = append(found, address)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	blocks := map[string]bool{}
	for _, address := range candidates {
		if label, key := address.splitLastSegment(); selector == label || selector == label+key {
			found = append(found, address)
			blocks[strings.TrimSuffix(string(address), key)] = true
		}
	}
	switch len(blocks) {
	case 0:
		return nil, newUnknownAddressError(selector, candidates)
	case 1:
		return found, nil
	default:
		return nil, newAmbiguousAddressError(selector, found)
	}
}

// Find returns the only application that selector matches.
func (r *Release) Find(selector string) (*Application, error) {
	found, err := Select(selector, r.Addresses())
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, newAmbiguousAddressError(selector, found)
	}
	return r.Application(found[0]), nil
}

// Addresses lists the applications' addresses in order.
func (r *Release) Addresses() []Address {
	addresses := make([]Address, len(r.Applications))
	for i, application := range r.Applications {
		addresses[i] = application.Address
	}
	return addresses
}

func newAmbiguousAddressError(selector string, found []Address) error {
	const maxListed = 5
	var names []string
	for _, address := range found[:min(maxListed, len(found))] {
		names = append(names, string(address))
	}
	if len(found) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(found)-maxListed))
	}
	return fmt.Errorf("%q matches more than one application; specify one of: %s", selector, strings.Join(names, ", "))
}

func newUnknownAddressError(selector string, candidates []Address) error {
	var names []string
	for _, address := range candidates {
		names = append(names, string(address), address.Label())
	}
	if nearest := FindNearestName(selector, names); nearest != "" {
		return fmt.Errorf("there is no application %q; did you mean %s?", selector, nearest)
	}
	return fmt.Errorf("there is no application %q; `howdah list` shows the addresses", selector)
}
