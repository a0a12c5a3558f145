package simulator

import (
	"cmp"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// jobState provides the values that change while a job runs.
type jobState interface {
	// callStateFunction calls one of Oozie's functions that does not depend on the job's properties alone.
	callStateFunction(name string, args []el.Value) (el.Value, error)
	// readCaptured returns the known captured values of a node. isComplete is false if the node captures values, and
	// none is declared.
	readCaptured(nodeName string) (values el.Map, isComplete bool)
	// checkCapturedKey returns an error unless key, which readCaptured lacks, is known to be absent. An empty key
	// stands for all keys.
	checkCapturedKey(nodeName, key string) error
}

// evaluator evaluates the EL of a workflow, as DagELFunctions configures it.
type evaluator struct {
	*instance
	environment el.Environment
	state       jobState
	// nodeName is the node whose text is being evaluated.
	nodeName string
	// incompleteNode is set once the current expression has read the captured values of that node, and none is declared.
	incompleteNode string
	// recordDerivation is Scenario.RecordDerivation, and may be nil.
	recordDerivation func(Derivation)
}

func newEvaluator(submitted *instance, state jobState) *evaluator {
	ev := &evaluator{instance: submitted, state: state}
	ev.environment = el.Environment{
		Variable: ev.readVariable, Call: ev.callFunction, CheckMissingKey: ev.checkMissingKey,
		RecordArithmetic: ev.reportDerivation,
	}
	return ev
}

func (ev *evaluator) evaluate(tree el.Expr) (el.Value, error) {
	ev.incompleteNode = ""
	value, err := ev.environment.Evaluate(tree)
	if err == nil && ev.incompleteNode != "" {
		err = ev.state.checkCapturedKey(ev.incompleteNode, "")
	}
	return value, err
}

func (ev *evaluator) evaluateText(source *expression) (string, error) {
	if source.err != nil {
		return "", source.err
	}
	value, err := ev.evaluate(source.tree)
	if err != nil {
		return "", err
	}
	return value.ToString(), nil
}

func (ev *evaluator) checkMissingKey(base el.Expr, key string) error {
	call, isCall := base.(*el.Call)
	if !isCall || call.Name != "wf:actionData" {
		return nil
	}
	nodeName, err := ev.environment.EvaluateString(call.Args[0])
	if err != nil {
		return err
	}
	return ev.state.checkCapturedKey(nodeName, key)
}

var constants = map[string]el.Value{
	"KB": el.Long(1 << 10), "MB": el.Long(1 << 20), "GB": el.Long(1 << 30), "TB": el.Long(1 << 40), "PB": el.Long(1 << 50),
	"RECORDS": el.Text("org.apache.hadoop.mapred.Task$Counter"), "MAP_IN": el.Text("MAP_INPUT_RECORDS"),
	"MAP_OUT": el.Text("MAP_OUTPUT_RECORDS"), "REDUCE_IN": el.Text("REDUCE_INPUT_RECORDS"),
	"REDUCE_OUT": el.Text("REDUCE_OUTPUT_RECORDS"), "GROUPS": el.Text("REDUCE_INPUT_GROUPS"),
}

// markupEscaper is XmlUtils.escapeCharsForXML.
var markupEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#039;")

// readVariable returns a constant or a property. Oozie escapes a property only if it is not well-formed XML.
func (ev *evaluator) readVariable(name string) (el.Value, error) {
	value, found := ev.properties[name]
	if constant, isConstant := constants[name]; isConstant {
		return constant, nil
	}
	if !found {
		return nil, &UnresolvedVariableError{name}
	}
	if strings.ContainsAny(value, "&<") || strings.Contains(value, "]]>") {
		if _, err := xmltree.Parse([]byte("<value>" + value + "</value>")); err != nil {
			value = markupEscaper.Replace(value)
		}
	}
	return checkKnown(value)
}

// convertOptional returns null for "".
func convertOptional(text string) el.Value {
	if text == "" {
		return el.Null{}
	}
	return el.Text(text)
}

func (ev *evaluator) callFunction(name string, args []el.Value) (el.Value, error) {
	readProperty := func(text string) (el.Value, error) {
		if text == "" {
			return el.Null{}, nil
		}
		return checkKnown(text)
	}
	switch name {
	case "wf:conf":
		return readProperty(ev.properties[args[0].ToString()])
	case "wf:name":
		return readProperty(ev.name)
	case "wf:appPath":
		return readProperty(ev.properties[release.KindWorkflow.PathProperty()])
	case "wf:user":
		return readProperty(ev.properties[jobconf.UserProperty])
	case "wf:group":
		return readProperty(cmp.Or(ev.properties["oozie.job.acl"], ev.properties["group.name"]))
	case "wf:run":
		return el.Long(0), nil
	case "wf:actionData":
		values, isComplete := ev.state.readCaptured(args[0].ToString())
		if !isComplete {
			ev.incompleteNode = args[0].ToString()
		}
		return values, nil
	}
	if value, err := ev.cluster.callTextFunction(name, args); value != nil || err != nil {
		// The results of concat and firstNotNull contain their arguments verbatim.
		if err == nil && name != "concat" && name != "firstNotNull" {
			ev.reportDerivation(args, value)
		}
		return value, err
	}
	return ev.state.callStateFunction(name, args)
}

func (ev *evaluator) reportDerivation(operands []el.Value, result el.Value) {
	if ev.recordDerivation != nil {
		ev.recordDerivation(Derivation{operands, result})
	}
}

func capturesOutput(body *xmltree.Element) bool { return body.Child("capture-output") != nil }
