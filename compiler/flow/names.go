package flow

import (
	"fmt"
	"hash/fnv"
	"maps"
	"strings"
)

// Names allocates the node names of one workflow.
type Names struct {
	limit int
	// reserved maps a reserved name to the number of names that were reserved before it.
	reserved map[string]int
	// renamed maps generated names to the user's overrides.
	renamed map[string]string
}

// NewNames returns an empty set whose generated names have at most limit characters.
func NewNames(limit int) *Names {
	return &Names{limit: limit, reserved: make(map[string]int, 24)}
}

// Reserve reserves name, and reports whether it was available.
func (n *Names) Reserve(name string) bool {
	if n.contains(name) {
		return false
	}
	n.reserved[name] = len(n.reserved)
	return true
}

// Allocate reserves a name made of a stem and a suffix such as "-when". The result
// depends on other names only if there is a collision.
func (n *Names) Allocate(stem, suffix string) string {
	defaultName := n.joinWithinLimit(stem, suffix)
	if name, found := n.renamed[defaultName]; found && n.Reserve(name) {
		n.Reserve(defaultName)
		return name
	}
	for ; ; suffix += "_" {
		if name := n.joinWithinLimit(stem, suffix); n.Reserve(name) {
			return name
		}
	}
}

// Rename makes Allocate return name instead of defaultName.
func (n *Names) Rename(defaultName, name string) {
	if n.renamed == nil {
		n.renamed = map[string]string{}
	}
	n.renamed[defaultName] = name
}

func (n *Names) contains(name string) bool {
	_, found := n.reserved[name]
	return found
}

func (n *Names) joinWithinLimit(stem, suffix string) string {
	if len(stem)+len(suffix) <= n.limit {
		return stem + suffix
	}
	suffix = "_" + formatDigest(stem) + suffix
	return stem[:max(1, n.limit-len(suffix))] + suffix
}

func (n *Names) count() int { return len(n.reserved) }

func (n *Names) truncate(count int) {
	maps.DeleteFunc(n.reserved, func(_ string, before int) bool { return before >= count })
}

// IsValidName reports whether Oozie accepts name for a node, ignoring its length.
func IsValidName(name string) bool {
	if name == "" || name[0] == '-' || name[0] >= '0' && name[0] <= '9' {
		return false
	}
	return !strings.ContainsFunc(name, isInvalidInName)
}

// InstanceName names the instance of a for_each step. A key with invalid characters
// is sanitized, and gets a digest as a suffix to avoid collisions.
func InstanceName(step, key string) string {
	if !strings.ContainsFunc(key, isInvalidInName) {
		return step + "-" + key
	}
	return step + "-" + strings.Join(append(strings.FieldsFunc(key, isInvalidInName), formatDigest(key)), "_")
}

func isInvalidInName(r rune) bool {
	allowed := r == '_' || r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	return !allowed
}

func hashText(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}

func formatDigest(text string) string { return fmt.Sprintf("%08x", hashText(text)) }
