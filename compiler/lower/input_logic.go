package lower

import (
	"cmp"
	"slices"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

var logicTags = map[model.InputLogic]string{"": "data-in", model.AnyOf: "or", model.AllOf: "and",
	model.Combine: "combine"}

// logicWriter writes <input-logic>. Oozie evaluates all its leaves with one builder that it never resets, so a leaf
// gets the min, the wait and even the combine of the previous one, unless it has its own.
type logicWriter struct {
	*builder
	isWritten map[*model.Event]bool
	nodeCount int
	// These are true if an earlier leaf has left that state in Oozie's builder.
	hasStaleMin, hasStaleWait, hasStaleCombine bool
}

// thresholds are the min and wait of an input, or of the nearest input that it is an operand of.
type thresholds struct{ min, wait string }

// isPlainInput reports whether input is only the instances of one dataset.
func isPlainInput(input *model.Event) bool {
	return input.Logic == "" && input.DataName == input.Name()
}

// lowerInputLogic returns one tree over all inputs, since Oozie cannot read several, or nil if all are plain.
func (b *builder) lowerInputLogic(inputs []*model.Event) *xmltree.Element {
	if !slices.ContainsFunc(inputs, func(input *model.Event) bool { return !isPlainInput(input) }) {
		return nil
	}
	isOperand := map[*model.Event]bool{}
	for _, input := range inputs {
		for _, operand := range input.Operands {
			isOperand[operand] = true
		}
	}
	w := &logicWriter{builder: b, isWritten: map[*model.Event]bool{}}
	var roots []*xmltree.Element
	// The inputs of one dataset come first, where no combine can affect them.
	for _, isComposite := range []bool{false, true} {
		for _, input := range inputs {
			if !isOperand[input] && (input.Logic != "") == isComposite {
				roots = append(roots, w.writeInput(input, nil, thresholds{}))
			}
		}
	}
	for _, input := range inputs {
		if !w.isWritten[input] {
			w.writeInput(input, nil, thresholds{}) // It is in a cycle, which this reports.
		}
	}
	if len(roots) > 1 {
		roots = []*xmltree.Element{xmltree.New("and", roots...)}
	}
	return xmltree.New("input-logic", roots...)
}

func (w *logicWriter) writeInput(input *model.Event, ancestors []*model.Event, inherited thresholds) *xmltree.Element {
	const maxNodeCount = 10_000
	w.nodeCount++
	if slices.Contains(ancestors, input) || w.nodeCount > maxNodeCount {
		w.Errorf(input.Range, diag.Cycle, "This input is composed of itself, or of more than %d others.", maxNodeCount)
		return nil
	}
	own := thresholds{
		min:  cmp.Or(w.printPlain(input.Value("min"), schema.InCoordinator), inherited.min),
		wait: cmp.Or(w.printPlain(input.Value("wait"), schema.InCoordinator), inherited.wait),
	}
	element := xmltree.New(logicTags[input.Logic])
	// If a name occurred twice, Oozie would concatenate the two expressions.
	if !w.isWritten[input] && !isPlainInput(input) {
		element.WithAttr("name", input.Name())
	}
	w.isWritten[input] = true
	switch {
	case input.Logic == model.Combine:
		w.writeCombine(element, input, input.Operands)
	case input.Logic != "":
		for _, operand := range input.Operands {
			element.Add(w.writeInput(operand, append(ancestors, input), own))
		}
		return element
	case w.hasStaleCombine:
		// Combined with itself, an input is the same, and replaces the earlier combine.
		element.Name = "combine"
		w.writeCombine(element, input, []*model.Event{input, input})
	default:
		element.WithAttr("dataset", input.DataName)
	}
	if own.min == "" && w.hasStaleMin {
		own.min = "-1"
	}
	if own.wait == "" && w.hasStaleWait {
		own.wait = "0"
	}
	w.hasStaleMin, w.hasStaleWait = own.min != "", own.wait != ""
	return element.WithAttr("min", own.min).WithAttr("wait", own.wait)
}

func (w *logicWriter) writeCombine(element *xmltree.Element, input *model.Event, operands []*model.Event) {
	w.hasStaleCombine = true
	source := input.RangeOf("combine")
	if len(operands) > 2 {
		w.Warnf(source, diag.CombineOfThree,
			"If the first input lacks an instance and two others have it, Oozie counts it twice, and the run may "+
				"wait indefinitely.")
	}
	for _, operand := range operands {
		switch {
		case operand != input && !isPlainInput(operand):
			w.Errorf(source, diag.IgnoredSetting,
				"combine takes plain inputs of a dataset, and %q is composed of others or has min or wait.",
				operand.Name())
		case searchesInstances(operand) && operand == input:
			w.Errorf(input.Range, diag.InputAfterCombine,
				"Oozie cannot evaluate coord::latest or coord::future after a combine. Put this input before it.")
		case searchesInstances(operand):
			w.Errorf(source, diag.InvalidValue,
				"Oozie cannot combine instances of coord::latest or coord::future, as %q has; runs would wait "+
					"indefinitely.", operand.Name())
		}
		w.isWritten[operand] = true
		element.Add(xmltree.New("data-in").WithAttr("dataset", operand.DataName))
	}
}

func searchesInstances(input *model.Event) (found bool) {
	input.VisitValues(func(value model.Value) { found = found || model.AnyNode(value.Expr, model.SearchesInstances) })
	return found
}
