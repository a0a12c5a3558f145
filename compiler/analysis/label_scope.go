package analysis

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
)

// labelScope has the blocks of a workflow that can be referred to in one context. Each instance of a group with
// for_each has its own, so that its steps refer to one another without a key.
type labelScope struct {
	outer   *labelScope
	names   []string
	entries map[string]labelEntry
}

type labelEntry struct {
	kind        model.StepKind
	declaration hcl.Range
	value       cty.Value
	// emptyForEach is the block whose for_each has no instance, if that is why value contains no step.
	emptyForEach *model.Step
}

func (l *labelScope) find(name string) (labelEntry, bool) {
	for ; l != nil; l = l.outer {
		if entry, found := l.entries[name]; found {
			return entry, true
		}
	}
	return labelEntry{}, false
}

func (l *labelScope) add(name string, entry labelEntry) {
	if l.entries == nil {
		l.entries = map[string]labelEntry{}
	}
	l.names, l.entries[name] = append(l.names, name), entry
}

// bind returns scope with a namespace for each kind of block.
func (l *labelScope) bind(scope *eval.Scope, kinds ...model.StepKind) *eval.Scope {
	for _, kind := range kinds {
		scope = scope.With(string(kind), eval.ObjectVal(&labelNamespace{l, kind}))
	}
	return scope
}

// labelNamespace is a namespace such as `step`.
type labelNamespace struct {
	labels *labelScope
	kind   model.StepKind
}

// Describe implements eval.Object.
func (n *labelNamespace) Describe() string { return string(n.kind) }

// Attr implements eval.Object.
func (n *labelNamespace) Attr(name string, _ hcl.Range) (cty.Value, error) {
	entry, found := n.labels.find(name)
	if found && entry.kind == n.kind {
		return entry.value, nil
	}
	hint := fmt.Sprintf(" Did you mean %s.%s?", entry.kind, name)
	if !found {
		var candidates []string
		for l := n.labels; l != nil; l = l.outer {
			for _, candidate := range l.names {
				if l.entries[candidate].kind == n.kind {
					candidates = append(candidates, candidate)
				}
			}
		}
		hint = diag.Suggest(name, candidates)
	}
	return cty.NilVal, fmt.Errorf("there is no %s named %q.%s", n.kind, name, hint)
}
