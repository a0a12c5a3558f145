package planreport

import (
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
)

// priority ranks the chunks of a comment. If it exceeds the size limit, the highest values are omitted first.
type priority int

const (
	priorityRequired priority = iota
	priorityRisk
	priorityShared
	prioritySummary
	priorityNote
	priorityFileDiff
	priorityList
	priorityDiagram
	priorityDefinitionDiff
	priorityCount
)

var omissionNouns = [priorityCount]string{
	priorityRisk: "risk", priorityShared: "shared change", prioritySummary: "application", priorityNote: "note",
	priorityFileDiff: "diff", priorityList: "list", priorityDiagram: "diagram", priorityDefinitionDiff: "diff",
}

// chunk is a part of a comment that is either included whole or omitted with its children.
type chunk struct {
	priority priority
	// render returns the text, which may be empty, and may add children to the chunk. It is called at most once, and
	// only while space remains.
	render func(*chunk) string
	// children follow the chunk's text. Their priority values must not be lower than the chunk's.
	children []*chunk

	text       string
	isIncluded bool
}

func (c *chunk) addLazy(p priority, render func(*chunk) string) *chunk {
	child := &chunk{priority: p, render: render}
	c.children = append(c.children, child)
	return child
}

func (c *chunk) addText(p priority, text string) *chunk {
	return c.addLazy(p, func(*chunk) string { return text })
}

// walk calls visit for each descendant in document order, except those below a chunk that is not included.
func (c *chunk) walk(visit func(*chunk)) {
	for _, child := range c.children {
		visit(child)
		if child.isIncluded {
			child.walk(visit)
		}
	}
}

// MinSize is the minimum size of a comment. It fits a plan's headline, its table and the list of omissions.
const MinSize = 2000

// renderWithin returns the descendants of root that fit in maxBytes, followed by a list of the omissions.
func renderWithin(root *chunk, maxBytes int) string {
	const omissionListBytes, minChunkBytes, maxConsecutiveMisses = 300, 40, 10
	remainingBytes := maxBytes - omissionListBytes
	var omitted []string
	counts := map[string]int{}
	for p := range priorityCount {
		// After several consecutive chunks have not fitted, the rest are not rendered.
		missCount := 0
		root.walk(func(c *chunk) {
			if c.priority != p {
				return
			}
			if missCount < maxConsecutiveMisses && remainingBytes > minChunkBytes {
				c.text = c.render(c)
				c.isIncluded = len(c.text) <= remainingBytes
			}
			if c.isIncluded {
				remainingBytes, missCount = remainingBytes-len(c.text), 0
				return
			}
			missCount++
			noun := omissionNouns[p]
			if counts[noun] == 0 {
				omitted = append(omitted, noun)
			}
			counts[noun]++
		})
	}
	var out strings.Builder
	root.walk(func(c *chunk) {
		if c.isIncluded {
			out.WriteString(c.text)
		}
	})
	for i, noun := range omitted {
		omitted[i] = humanize.Count(counts[noun], noun)
	}
	text := strings.TrimRight(out.String(), "\n") + "\n"
	if len(omitted) > 0 {
		text += "\n> **Omitted to fit this comment:** " + strings.Join(omitted, ", ") +
			". The text and JSON formats of the plan are complete.\n"
	}
	return text
}
