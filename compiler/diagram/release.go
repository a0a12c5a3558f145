package diagram

import (
	"github.com/howdah-hcl/howdah/schema/release"
)

// FromRelease returns the graph of the application at address and of those that it starts. The graph has no title.
func FromRelease(compiled *release.Release, address release.Address) *Graph {
	g, indexes := &Graph{}, map[release.Address]int{}
	var add func(release.Address) int
	add = func(address release.Address) int {
		if index, isAdded := indexes[address]; isAdded {
			return index
		}
		app := compiled.Application(address)
		node := Node{Label: string(address), Shape: Task}
		if app.Kind.IsScheduled() {
			node.Shape = Terminal
		}
		if app.Description != "" {
			node.Details = []string{app.Description}
		}
		indexes[address] = g.Add(node)
		for _, callee := range app.Uses {
			g.Connect(indexes[address], add(callee), Normal, "")
		}
		return indexes[address]
	}
	add(address)
	return g
}
