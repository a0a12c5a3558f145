package timetable

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Runtime provides what Oozie reads from the cluster for one run. The actual time, from which coord:latest searches, is
// the nominal time, as for a run that is created on time. coord:future always searches from the nominal time.
type Runtime struct {
	// Files is nil for a preview, in which whatever depends on files, the clock or an id is unknown.
	Files FileSystem
	// ActionID is the value of coord:actionId.
	ActionID string
	// MarkUnknown returns the text that stands for an unknown value, and HasUnknown reports whether a text contains one.
	MarkUnknown func(cause string) string
	HasUnknown  func(text string) bool
}

// Submission is a run with all of Oozie's phases evaluated. Its Inputs include the named nodes of the input logic.
type Submission struct {
	Run
	// Properties are those with which the workflow is submitted. They and Params are nil if the run waits.
	Properties Properties
	// MissingInputs describes what the run waits for. It is empty if the run starts.
	MissingInputs []string
}

// inputState is an input of one run. Its URIs are the instances that need no search.
type inputState struct {
	Paths
	dataset  *dataset
	searches []search
	// unknownCause is why the instances are unknown, or "".
	unknownCause string
	// searchResults are the URIs that the searches found, if all succeeded.
	searchResults []string
	// flagURIs and isFound have an element for each of the URIs, if the coordinator has input logic.
	flagURIs []string
	isFound  []bool
	// isPlain is true if the input logic assumes that the URIs exist.
	isPlain bool
}

// materializer evaluates one run.
type materializer struct {
	*Coordinator
	Runtime
	nominal                     time.Time
	inputStates, outputStates   []*inputState
	inputsByName, outputsByName map[string]*inputState
	// logic is nil if the coordinator has no input logic.
	logic     *inputLogic
	missing   []string
	isMissing map[string]bool
}

// unknownError ends the evaluation of an expression in a preview.
type unknownError struct{ cause string }

func (e *unknownError) Error() string { return e.cause + " is unknown" }

// Materialize evaluates the run at a nominal time. Instances are assumed to exist, except those that coord:latest and
// coord:future search for and those that input logic selects among.
func (c *Coordinator) Materialize(nominal time.Time, runtime Runtime) (*Submission, error) {
	m := &materializer{Coordinator: c, Runtime: runtime, nominal: nominal, isMissing: map[string]bool{}}
	var err error
	m.inputStates, m.inputsByName, err = m.loadStates(c.inputs, false)
	if err != nil {
		return nil, err
	}
	m.outputStates, m.outputsByName, err = m.loadStates(c.outputs, true)
	if err != nil {
		return nil, err
	}
	m.logic, err = m.loadInputLogic()
	if err != nil {
		return nil, fmt.Errorf("input logic: %w", err)
	}
	isReady, err := m.checkInputs()
	if err != nil {
		return nil, err
	}
	submission := &Submission{Run: Run{Time: nominal}}
	submission.Inputs, err = m.listInputs()
	if err != nil {
		return nil, err
	}
	for _, output := range m.outputStates {
		submission.Outputs = append(submission.Outputs, output.Paths)
	}
	if !isReady {
		submission.MissingInputs = m.missing
		if len(m.missing) == 0 {
			submission.MissingInputs = []string{"input logic: no instances can satisfy it"}
		}
		return submission, nil
	}
	return submission, m.evaluateParams(submission)
}

func (m *materializer) loadStates(events []*event, isOutput bool) ([]*inputState, map[string]*inputState, error) {
	states, byName := make([]*inputState, len(events)), make(map[string]*inputState, len(events))
	for i, e := range events {
		paths, searches, err := m.resolveEvent(e, m.nominal)
		state := &inputState{Paths: paths, dataset: e.dataset, searches: searches}
		switch {
		case err != nil || !paths.Unknown:
		case len(searches) > 0 && isOutput:
			err = errors.New("an output cannot use coord::latest or coord::future")
		case len(searches) > 0 && m.Files != nil:
			state.Unknown = false
		case len(searches) > 0:
			state.unknownCause = fmt.Sprintf("%s of dataset %s", searches[0], e.datasetName)
		case e.dataset == nil && m.Files != nil:
			err = fmt.Errorf("neither the coordinator nor an included file declares its dataset %q", e.datasetName)
		case e.dataset == nil:
			state.unknownCause = fmt.Sprintf("dataset %s of an included file", e.datasetName)
		case m.Files != nil:
			err = errors.New("cannot simulate its instances: each must be a time or one call such as coord::current(0), " +
				"and must not read the server's configuration")
		default:
			state.unknownCause = "the instances of dataset " + e.datasetName
		}
		if err != nil {
			return nil, nil, &EventError{e.name, isOutput, err}
		}
		states[i], byName[e.name] = state, state
	}
	return states, byName, nil
}

// checkInputs evaluates the searches and the input logic, and reports whether the run starts.
func (m *materializer) checkInputs() (isReady bool, err error) {
	if m.Files == nil {
		return true, nil
	}
	if m.logic == nil {
		return m.checkSearches()
	}
	for _, input := range m.logic.listPlainInputs() {
		input.isPlain = true
	}
	for _, input := range m.inputStates {
		input.flagURIs, input.isFound = make([]string, len(input.URIs)), make([]bool, len(input.URIs))
		for i, uri := range input.URIs {
			input.flagURIs[i], err = input.dataset.appendDoneFlag(uri)
			if err != nil {
				return false, &EventError{Name: input.Name, Err: err}
			}
		}
	}
	isReady, err = m.checkInputLogic()
	if err != nil {
		return false, fmt.Errorf("input logic: %w", err)
	}
	return isReady, nil
}

// checkSearches is checkInputs for a coordinator without input logic.
func (m *materializer) checkSearches() (isReady bool, err error) {
	for _, input := range m.inputStates {
		var found []string
		for _, s := range input.searches {
			uris, isComplete, err := input.dataset.searchInstances(s, m.nominal, m.Files)
			if err != nil {
				return false, &EventError{Name: input.Name, Err: err}
			}
			if !isComplete {
				m.addMissingSearch(input, s)
			}
			found = append(found, uris...)
		}
		// Oozie puts the results of searches before an input's other instances.
		input.URIs, input.searches = append(found, input.URIs...), nil
	}
	return len(m.missing) == 0, nil
}

func (m *materializer) addMissing(input *inputState, description string) {
	if text := fmt.Sprintf("input %q: %s", input.Name, description); !m.isMissing[text] {
		m.isMissing[text], m.missing = true, append(m.missing, text)
	}
}

func (m *materializer) addMissingSearch(input *inputState, s search) {
	// The search has already evaluated the done flag, unless it checked no instance.
	template, _ := input.dataset.appendDoneFlag(el.Display(input.dataset.uri))
	m.addMissing(input, fmt.Sprintf("%s of %s", s, template))
}

// listInputs returns the inputs and the named nodes of the input logic, each with the URIs of coord:dataIn.
func (m *materializer) listInputs() (inputs []Paths, err error) {
	var names []string
	for _, input := range m.inputStates {
		names = append(names, input.Name)
	}
	if m.logic != nil {
		for _, name := range slices.Sorted(maps.Keys(m.logic.byName)) {
			if name != "" && m.inputsByName[name] == nil {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		uris, _, err := m.readInput(name)
		_, isUnknown := errors.AsType[*unknownError](err)
		if err != nil && !isUnknown {
			return nil, &EventError{Name: name, Err: err}
		}
		paths := Paths{Name: name, URIs: append([]string{}, uris...), Unknown: isUnknown}
		if input := m.inputsByName[name]; input != nil {
			paths.Omitted = input.Omitted
		}
		inputs = append(inputs, paths)
	}
	return inputs, nil
}

// readInput returns the URIs of coord:dataIn(name). If isResolved is false, Oozie passes the call as text instead.
func (m *materializer) readInput(name string) (uris []string, isResolved bool, err error) {
	input := m.inputsByName[name]
	switch {
	case input != nil && input.Unknown:
		return nil, false, &unknownError{input.unknownCause}
	case input != nil && len(input.searches) > 0 && len(input.URIs) > 0:
		return nil, false, nil
	case input != nil && (len(input.URIs) > 0 || m.logic == nil):
		return input.URIs, true, nil
	case input == nil && (m.logic == nil || len(m.logic.byName[name]) == 0):
		return nil, false, fmt.Errorf("the coordinator has no input %q", name)
	}
	switch nodes := m.logic.byName[name]; {
	case len(nodes) == 0:
		return nil, false, nil
	case len(nodes) > 1:
		return nil, false, fmt.Errorf("%d elements of the input logic have the name %q", len(nodes), name)
	case m.Files == nil:
		return nil, false, &unknownError{"the available instances of input " + name}
	default:
		result, err := m.evaluateLogic(nodes[0], phaseCollect)
		return result.uris, result.status == statusTrue, err
	}
}

// callFunction implements the functions of a workflow's params that depend on the run's data or on the cluster.
func (m *materializer) callFunction(name string, args arguments) (el.Value, error) {
	switch name {
	case "actualTime", "actionId":
		if m.Files == nil {
			return nil, &unknownError{"coord::" + name + "()"}
		} else if name == "actionId" {
			return el.Text(m.ActionID), nil
		}
		return el.Text(m.Schedule.ServerZone.Format(m.nominal)), nil
	case "dataIn":
		uris, isResolved, err := m.readInput(args.getString(0))
		if !isResolved {
			return formatUnresolvedCall(name, args), err
		}
		return el.Text(strings.Join(uris, ",")), err
	case "dataOut", "databaseOut", "tableOut", "dataOutPartitions", "dataOutPartitionValue":
		return m.callEventFunction(name, args, m.outputsByName[args.getString(0)])
	case "databaseIn", "tableIn", "dataInPartitions", "dataInPartitionFilter", "dataInPartitionMin", "dataInPartitionMax":
		input := m.inputsByName[args.getString(0)]
		if input == nil && m.logic != nil && len(m.logic.byName[args.getString(0)]) > 0 {
			input = &inputState{} // These functions do not evaluate input logic.
		}
		return m.callEventFunction(name, args, input)
	}
	return m.newRunFunctions(m.nominal)(name, args)
}

// callEventFunction evaluates coord:dataOut or an HCatalog function. state is the event that args name, or nil.
func (m *materializer) callEventFunction(name string, args arguments, state *inputState) (el.Value, error) {
	switch {
	case state == nil:
		return nil, fmt.Errorf("coord::%s: the coordinator has no such input or output as %q", name, args.getString(0))
	case state.Unknown:
		return nil, &unknownError{state.unknownCause}
	case name == "dataOut":
		return el.Text(strings.Join(state.URIs, ",")), nil
	case len(state.searches) > 0 && strings.HasPrefix(name, "dataIn"):
		// With input logic, a search never becomes one of the input's URIs. Oozie misnames the call of the maximum.
		return formatUnresolvedCall(strings.Replace(name, "Max", "Min", 1), args), nil
	case len(state.URIs) == 0 && name != "dataInPartitionFilter" && !strings.HasPrefix(name, "dataOut"):
		return el.Text(""), nil
	case len(state.URIs) == 0:
		return nil, fmt.Errorf("coord::%s: %q has no partitions of its own in this run", name, args.getString(0))
	}
	value, err := callPartitionFunction(name, args, state.URIs)
	if err != nil {
		return nil, fmt.Errorf("coord::%s of %q: %w", name, args.getString(0), err)
	}
	return value, nil
}

// formatUnresolvedCall returns the text that Oozie passes to the workflow for a call that it could not resolve.
func formatUnresolvedCall(name string, args arguments) el.Text {
	quoted := make([]string, len(args))
	for i := range args {
		quoted[i] = "'" + args.getString(i) + "'"
	}
	return el.Text("${coord:" + name + "(" + strings.Join(quoted, ", ") + ")}")
}

// evaluateParams sets the Params, LateParams and Properties of submission.
func (m *materializer) evaluateParams(submission *Submission) error {
	submission.Params = make(map[string]string, len(m.params))
	for _, p := range m.params {
		var text strings.Builder
		for _, part := range el.Parts(p.value) {
			value, err := m.evaluatePart(part)
			if err != nil {
				return fmt.Errorf("param %q: %w", p.key, err)
			}
			text.WriteString(value)
		}
		submission.Params[p.key] = text.String()
		if m.Files == nil && m.HasUnknown(text.String()) {
			submission.LateParams = append(submission.LateParams, p.key)
		}
	}
	appPath, err := m.properties.Resolve(m.appPath)
	if err != nil {
		return fmt.Errorf("the workflow's path: %w", err)
	}
	submission.Properties = maps.Clone(m.properties)
	submission.Properties.ApplyParams(submission.Params)
	submission.Properties[release.KindWorkflow.PathProperty()] = appPath
	return nil
}

// evaluatePart evaluates one part of a param's template. In a preview, its value is a marker if it is unknown.
func (m *materializer) evaluatePart(part el.Expr) (string, error) {
	// A property that contains a marker can be copied, but is no operand.
	unknownKey := ""
	value, err := newEnvironment(func(key string) (string, bool) {
		value, found := m.properties.lookup(key)
		if m.Files == nil && unknownKey == "" && m.HasUnknown(value) {
			unknownKey = key
		}
		return value, found
	}, m.callFunction).EvaluateString(part)
	unknown, isUnknown := errors.AsType[*unknownError](err)
	switch {
	case unknownKey != "" && (err != nil || value != m.properties[unknownKey] || !isReference(part)):
		return m.MarkUnknown("param." + unknownKey), nil
	case isUnknown:
		return m.MarkUnknown(unknown.cause), nil
	case errors.Is(err, ErrLate) && m.Files == nil:
		return m.MarkUnknown(el.FormatSource(part)), nil
	}
	return value, err
}

// isReference reports whether e only reads one property.
func isReference(e el.Expr) bool {
	_, isVariable := e.(el.Var)
	call, isCall := e.(*el.Call)
	return isVariable || isCall && call.Name == "coord:conf"
}
