package timetable

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// logicOperator is the name of an element of <input-logic>.
type logicOperator string

const (
	logicAnd     logicOperator = "and"
	logicOr      logicOperator = "or"
	logicCombine logicOperator = "combine"
	logicDataIn  logicOperator = "data-in"
)

// logicNode is an element of <input-logic> with its attributes evaluated. It has no wait: the files do not change
// during a simulation, so the result is the one after every wait has elapsed.
type logicNode struct {
	operator logicOperator
	name     string
	// minCount is the min attribute, or "".
	minCount string
	// input is that of a <data-in>.
	input    *inputState
	operands []*logicNode
}

// inputLogic is the <input-logic> of one run.
type inputLogic struct {
	root   *logicNode
	byName map[string][]*logicNode
}

func (m *materializer) loadInputLogic() (*inputLogic, error) {
	if m.inputLogic == nil || len(m.inputLogic.Children) == 0 {
		return nil, nil
	}
	if count := len(m.inputLogic.Children); count > 1 {
		return nil, fmt.Errorf("it has %d root elements, and Oozie evaluates only one", count)
	}
	logic := &inputLogic{byName: map[string][]*logicNode{}}
	var loadNode func(e *xmltree.Element) (*logicNode, error)
	loadNode = func(e *xmltree.Element) (*logicNode, error) {
		name, nameErr := m.properties.Resolve(e.Attr("name"))
		minCount, minErr := m.properties.Resolve(e.Attr("min"))
		inputName, inputErr := m.properties.Resolve(e.Attr("dataset"))
		if err := errors.Join(nameErr, minErr, inputErr); err != nil {
			return nil, err
		}
		node := &logicNode{operator: logicOperator(e.Local()), name: name, minCount: minCount}
		logic.byName[name] = append(logic.byName[name], node)
		switch {
		case node.operator == logicDataIn:
			node.input = m.inputsByName[inputName]
			if node.input == nil {
				return nil, fmt.Errorf("the coordinator has no input %q", inputName)
			}
		case len(e.Children) == 0 || !slices.Contains([]logicOperator{logicAnd, logicOr, logicCombine}, node.operator):
			return nil, fmt.Errorf("<%s> is not an <and>, <or> or <combine> with operands", node.operator)
		}
		for _, child := range e.Children {
			operand, err := loadNode(child)
			if err != nil {
				return nil, err
			}
			if node.operator == logicCombine && operand.input == nil {
				return nil, fmt.Errorf("<combine> takes only <data-in>, not <%s>", operand.operator)
			}
			node.operands = append(node.operands, operand)
		}
		return node, nil
	}
	var err error
	logic.root, err = loadNode(m.inputLogic.Children[0])
	return logic, err
}

// listPlainInputs returns the inputs that the logic contains only because every run needs all of their instances.
func (l *inputLogic) listPlainInputs() (inputs []*inputState) {
	if l.root.operator != logicAnd || l.root.name != "" || l.root.minCount != "" {
		return nil
	}
	for _, operand := range l.root.operands {
		if operand.input != nil && operand.name == "" && (operand.minCount == "" || operand.minCount == "-1") {
			inputs = append(inputs, operand.input)
		}
	}
	return inputs
}

// logicStatus is the value of a node. Oozie's operators treat every status but statusFalse as true.
type logicStatus int

const (
	statusFalse logicStatus = iota
	statusTrue
	// statusDeferred is that of a search before phaseSearch.
	statusDeferred
	// statusWaiting is that of a combine whose instances the current phase does not check.
	statusWaiting
)

type logicResult struct {
	status logicStatus
	uris   []string
}

func (r logicResult) isSatisfied() bool { return r.status == statusTrue || r.status == statusDeferred }

// logicPhase is one of the passes in which Oozie evaluates input logic.
type logicPhase int

const (
	// phaseFiles checks the instances in file systems, and phasePartitions those in HCatalog.
	phaseFiles logicPhase = iota
	phasePartitions
	// phaseSearch evaluates coord:latest and coord:future, and otherwise repeats phaseFiles.
	phaseSearch
	// phaseCollect checks nothing, and returns the instances that the other phases found.
	phaseCollect
)

// logicEvaluation is one evaluation of a node. Oozie uses one builder for all leaves and never resets it, so minCount
// and combined stay in effect for the following leaves until one replaces them.
type logicEvaluation struct {
	*materializer
	phase    logicPhase
	minCount int
	combined []*logicNode
}

func (m *materializer) evaluateLogic(node *logicNode, phase logicPhase) (logicResult, error) {
	return (&logicEvaluation{materializer: m, phase: phase, minCount: -1}).evaluateNode(node, "")
}

func (e *logicEvaluation) evaluateNode(node *logicNode, inheritedMin string) (result logicResult, err error) {
	minCount := cmp.Or(node.minCount, inheritedMin)
	if node.operator == logicDataIn || node.operator == logicCombine {
		return e.evaluateLeaf(node, minCount)
	}
	result, err = e.evaluateNode(node.operands[0], minCount)
	for _, operand := range node.operands[1:] {
		left := result
		if err != nil || node.operator == logicOr && left.status != statusFalse ||
			node.operator == logicAnd && !left.isSatisfied() {
			break
		}
		result, err = e.evaluateNode(operand, minCount)
		switch {
		case node.operator == logicOr || result.status == statusWaiting:
		case left.status == statusDeferred || result.status == statusDeferred:
			result = logicResult{status: statusDeferred}
		case result.status == statusTrue:
			result.uris = slices.Concat(result.uris, left.uris)
		}
	}
	return result, err
}

func (e *logicEvaluation) evaluateLeaf(node *logicNode, minCount string) (result logicResult, err error) {
	if minCount != "" {
		e.minCount, err = strconv.Atoi(minCount)
		if err != nil {
			return result, fmt.Errorf("min is %q, which is not an integer", minCount)
		}
	}
	if node.operator == logicCombine {
		e.combined = node.operands
	}
	input := node.input
	switch {
	case e.combined != nil:
		return e.evaluateCombine()
	case e.phase == phaseCollect:
		return e.collectInstances(input), nil
	case len(input.searches) > 0 && e.phase == phaseSearch:
		return e.evaluateSearches(input)
	case e.checksInstances(input):
		return e.checkInstances(input), nil
	case len(input.searches) > 0:
		return logicResult{status: statusDeferred}, nil
	}
	return e.collectInstances(input), nil
}

// checksInstances reports whether the phase is responsible for the instances of input that need no search.
func (e *logicEvaluation) checksInstances(input *inputState) bool {
	return len(input.URIs) > 0 && isPartitionURI(input.URIs[0]) == (e.phase == phasePartitions)
}

// applyMinimum returns the result of a leaf that found uris. With a minimum of 0, an incomplete leaf is true and empty.
func (e *logicEvaluation) applyMinimum(uris []string, isComplete bool) logicResult {
	switch {
	case isComplete || e.minCount > 0 && len(uris) >= e.minCount:
		return logicResult{statusTrue, uris}
	case e.minCount == 0:
		return logicResult{status: statusTrue}
	}
	return logicResult{}
}

func (e *logicEvaluation) checkInstances(input *inputState) logicResult {
	var uris []string
	for i, uri := range input.URIs {
		if e.checkInstance(input, i) {
			uris = append(uris, uri)
		} else if e.minCount < 0 {
			break
		}
	}
	return e.applyMinimum(uris, len(uris) == len(input.URIs))
}

// checkInstance reports whether the instance of input at index is available, and records the result.
func (e *logicEvaluation) checkInstance(input *inputState, index int) bool {
	if e.phase != phaseCollect && !input.isFound[index] {
		input.isFound[index] = input.isPlain || isAvailable(e.Files, input.flagURIs[index])
		if !input.isFound[index] {
			e.addMissing(input, input.flagURIs[index])
		}
	}
	return input.isFound[index]
}

// collectInstances returns the instances of input that earlier checks found.
func (e *logicEvaluation) collectInstances(input *inputState) logicResult {
	var uris []string
	for i, uri := range input.URIs {
		if input.isFound[i] {
			uris = append(uris, uri)
		}
	}
	isComplete := len(uris) > 0 && len(uris) == len(input.URIs)
	if len(input.searches) > 0 {
		uris, isComplete = append(uris, input.searchResults...), len(input.searchResults) > 0
	}
	if isComplete || e.minCount >= 0 && len(uris) >= e.minCount {
		return logicResult{statusTrue, uris}
	}
	return logicResult{}
}

// evaluateCombine takes each instance from the first operand, or else from every other operand that has it.
func (e *logicEvaluation) evaluateCombine() (logicResult, error) {
	first := e.combined[0].input
	switch {
	case e.phase == phaseSearch:
		return logicResult{}, errors.New("a combine is evaluated in a run that uses coord::latest or coord::future, " +
			"which Oozie does not support; the run would never start")
	case !e.checksInstances(first) && e.phase == phaseCollect:
		return logicResult{}, nil
	case !e.checksInstances(first):
		return logicResult{status: statusWaiting}, nil
	}
	var uris []string
	for i, uri := range first.URIs {
		if e.checkInstance(first, i) {
			uris = append(uris, uri)
			continue
		}
		previousCount := len(uris)
		for _, operand := range e.combined[1:] {
			other := operand.input
			if i >= len(other.URIs) || !e.checksInstances(other) {
				return logicResult{}, fmt.Errorf("the combined input %q has no counterpart of %s, an instance of %q",
					other.Name, uri, first.Name)
			}
			if e.checkInstance(other, i) {
				uris = append(uris, other.URIs[i])
			}
		}
		if len(uris) == previousCount && e.minCount < 0 && e.phase != phaseCollect {
			break
		}
	}
	return e.applyMinimum(uris, len(uris) == len(first.URIs)), nil
}

func (e *logicEvaluation) evaluateSearches(input *inputState) (logicResult, error) {
	input.searchResults = nil
	var results, found []string
	for _, s := range input.searches {
		uris, isComplete, err := input.dataset.searchInstances(s, e.nominal, e.Files)
		if err != nil {
			return logicResult{}, &EventError{Name: input.Name, Err: err}
		}
		// After an incomplete search, Oozie reads the result of the previous search, if there is one.
		if isComplete || found == nil {
			found = uris
		}
		accepted := e.applyMinimum(found, isComplete).uris
		if len(accepted) == 0 {
			e.addMissingSearch(input, s)
			return logicResult{}, nil
		}
		results = append(results, accepted...)
	}
	input.searchResults = results
	return logicResult{statusTrue, results}, nil
}

// checkInputLogic repeats Oozie's checks of files and of partitions, and reports whether the run becomes ready.
func (m *materializer) checkInputLogic() (bool, error) {
	hasSearches := slices.ContainsFunc(m.inputStates, func(input *inputState) bool { return len(input.searches) > 0 })
	// hasMissing reports whether an instance that phase checks has not been found.
	hasMissing := func(phase logicPhase) bool {
		return slices.ContainsFunc(m.inputStates, func(input *inputState) bool {
			return (&logicEvaluation{phase: phase}).checksInstances(input) && slices.Contains(input.isFound, false)
		})
	}
	arePartitionsReady := !hasMissing(phasePartitions)
	for previousCount := -1; ; {
		result, err := m.evaluateLogic(m.logic.root, phaseFiles)
		areFilesReady := result.isSatisfied()
		if err == nil && areFilesReady && arePartitionsReady && hasSearches {
			result, err = m.evaluateLogic(m.logic.root, phaseSearch)
		}
		if err != nil || result.isSatisfied() && arePartitionsReady {
			return err == nil, err
		}
		if !arePartitionsReady {
			result, err = m.evaluateLogic(m.logic.root, phasePartitions)
			arePartitionsReady = result.isSatisfied() || !hasMissing(phasePartitions)
			if err != nil || arePartitionsReady && !hasSearches && (areFilesReady || !hasMissing(phaseFiles)) {
				return err == nil, err
			}
			if arePartitionsReady {
				previousCount = -1
				continue
			}
		}
		// Each check may enable the other one, until neither finds a further instance.
		foundCount := m.countFoundInstances()
		if foundCount == previousCount {
			return false, nil
		}
		previousCount = foundCount
	}
}

func (m *materializer) countFoundInstances() (count int) {
	for _, input := range m.inputStates {
		for _, isFound := range input.isFound {
			if isFound {
				count++
			}
		}
	}
	return count
}
