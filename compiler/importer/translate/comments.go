package translate

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// takeComment returns the comment before e, or "" if it has been emitted.
func (t *translator) takeComment(e *xmltree.Element) string {
	if t.commented[e] {
		return ""
	}
	t.commented[e] = true
	return e.Comment
}

// takeComments returns the comments before and inside root that have not been emitted. root may be nil.
func (t *translator) takeComments(root *xmltree.Element) string {
	var all []string
	discovery.Walk(root, func(e *xmltree.Element) {
		if text := t.takeComment(e); text != "" {
			all = append(all, strings.Join(splitComment(text), "\n"))
		}
	})
	return strings.Join(all, "\n")
}

// attachComments adds the remaining comments of e to i, and returns i. Both may be nil.
func (t *translator) attachComments(i *item, e *xmltree.Element) *item {
	if i != nil {
		i.comment = strings.TrimSpace(t.takeComments(e) + "\n" + i.comment)
	}
	return i
}
