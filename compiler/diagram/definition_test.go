package diagram

import (
	"fmt"
	"slices"
	"testing"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func TestFromDefinition(t *testing.T) {
	g := FromDefinition(&definition.Workflow{Start: "split", Nodes: []definition.Node{
		&definition.Fork{Name: "split", Paths: []string{"load", "check"}},
		&definition.Action{Name: "load", Body: xmltree.New("shell"), OK: "merge", Error: "fail"},
		&definition.Decision{Name: "check", Cases: []definition.Case{{Condition: "${a}", To: "noop"}},
			Default: "merge"},
		&definition.Decision{Name: "noop", Cases: []definition.Case{{Condition: "false", To: "merge"}},
			Default: "merge"},
		&definition.Join{Name: "merge", To: "pick"},
		&definition.Decision{Name: "pick", Default: "fail", Cases: []definition.Case{
			{Condition: "${b}", To: "end"}, {Condition: "${c}", To: "undefined"},
		}},
		&definition.Kill{Name: "fail"},
		&definition.End{Name: "end"},
	}})
	var actual []string
	for _, node := range g.Nodes {
		actual = append(actual, fmt.Sprintf("%s %s %q", node.Label, node.Shape, node.Details))
	}
	for _, edge := range g.Edges {
		actual = append(actual, fmt.Sprintf("%s>%s %s:%s", g.Nodes[edge.From].Label, g.Nodes[edge.To].Label, edge.Style,
			edge.Label))
	}
	expected := []string{
		`start terminal []`, `split junction []`, `load task ["shell"]`, `check choice ["${a}"]`, `noop junction []`,
		`merge junction []`, `pick choice ["1: ${b}" "2: ${c}"]`, `fail abort []`, `end terminal []`,
		"start>split normal:", "split>load normal:", "split>check normal:", "load>merge normal:", "load>fail failure:",
		"check>noop normal:yes", "check>merge normal:no", "noop>merge normal:", "merge>pick normal:",
		"pick>end normal:1", "pick>fail normal:else",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got      %q\nexpected %q", actual, expected)
	}
}
