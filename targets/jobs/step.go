package jobs

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Step is a node that a workflow job has reached.
type Step struct {
	Node string `json:"node"`
	// Name is the step's name in the source, or otherwise the node's.
	Name string `json:"name"`
	Type string `json:"type"`
	// Control is true for control nodes other than checks, and for generated no-ops.
	Control bool `json:"control,omitempty"`
	// Status is Oozie's, except that a check whose condition was false has ERROR.
	Status     oozie.Status           `json:"status"`
	Transition string                 `json:"transition,omitempty"`
	Location   release.SourceLocation `json:"place,omitzero"`
	Started    time.Time              `json:"started,omitzero"`
	Ended      time.Time              `json:"ended,omitzero"`
	Retries    int                    `json:"retries,omitempty"`
	// ExternalID is a YARN application, a child workflow or a remote process.
	ExternalID string            `json:"external_id,omitempty"`
	ChildIDs   []string          `json:"child_ids,omitempty"`
	ConsoleURL string            `json:"console_url,omitempty"`
	Captured   map[string]string `json:"captured,omitempty"`
	// Configuration is the action's XML as Oozie evaluated it.
	Configuration string   `json:"configuration,omitempty"`
	Failure       *Failure `json:"failure,omitempty"`

	// action is not redacted; redactor has the secrets of its job.
	action   oozie.Action
	redactor *jobconf.Redactor
}

// sortActions sorts actions by start time, which has a resolution of one second, and then by their transitions.
func sortActions(actions []oozie.Action) []oozie.Action {
	previous := map[string]string{}
	for _, action := range actions {
		previous[action.Transition] = action.Name
	}
	depths := map[string]int{}
	var depth func(name string) int
	depth = func(name string) int {
		if _, known := depths[name]; !known {
			// No transition refers to a fork's paths, and they come after all that leads to the fork.
			depths[name] = len(actions)
			if name == ":start:" {
				depths[name] = 0
			}
			if before, found := previous[name]; found {
				depths[name] = depth(before) + 1
			}
		}
		return depths[name]
	}
	started := func(action oozie.Action) int64 {
		if action.Started.IsZero() {
			return math.MaxInt64
		}
		return action.Started.Unix()
	}
	return slices.SortedFunc(slices.Values(actions), func(a, b oozie.Action) int {
		return cmp.Or(cmp.Compare(started(a), started(b)), cmp.Compare(depth(a.Name), depth(b.Name)),
			strings.Compare(a.Name, b.Name))
	})
}

// formatActionXML reprints an action's evaluated XML without the <source> elements and empty namespace
// declarations that Oozie adds when it merges the configuration. Text that is not XML is returned unchanged.
func formatActionXML(text string) string {
	root, err := xmltree.Parse([]byte(text))
	if err != nil {
		return text
	}
	removeMergeArtifacts(root)
	return strings.TrimSuffix(root.String(), "\n")
}

func removeMergeArtifacts(element *xmltree.Element) {
	element.Attrs = slices.DeleteFunc(element.Attrs, func(a xmltree.Attr) bool {
		return a == xmltree.Attr{Name: "xmlns"}
	})
	if element.Local() == "property" {
		element.Children = element.ChildrenExcept("source")
	}
	for _, child := range element.Children {
		removeMergeArtifacts(child)
	}
}

// hasTrueCase reports whether a case is true in the evaluated XML of a decision.
func hasTrueCase(switchXML string) bool {
	root, _ := xmltree.Parse([]byte(switchXML)) // A nil root has no children.
	for element := range root.ChildrenNamed("case") {
		if element.Text == "true" {
			return true
		}
	}
	return false
}

func newStep(action oozie.Action, node release.Node, redactor *jobconf.Redactor) Step {
	// Oozie writes "-" for an empty value.
	provided := func(text string) string { return strings.TrimPrefix(text, "-") }
	step := Step{
		Node: action.Name, Name: cmp.Or(node.Step, action.Name),
		Type:    cmp.Or(node.Type, strings.ToLower(strings.Trim(action.Type, ":"))),
		Control: node.Name == "" && (action.IsControlNode() || definition.IsNoOpName(action.Type, action.Name)),
		Status:  action.Status, Transition: action.Transition, Location: node.Location,
		Started: action.Started.Time, Ended: action.Ended.Time, Retries: action.UserRetries,
		ExternalID: provided(action.ExternalID), ConsoleURL: provided(action.ConsoleURL),
		ChildIDs:      strings.FieldsFunc(action.ExternalChildIDs, func(r rune) bool { return r == ',' }),
		Captured:      redactor.RedactProperties(decodeCapturedOutput(action.Data)),
		Configuration: formatActionXML(redactor.Redact(action.Conf)),
		action:        action, redactor: redactor,
	}
	switch {
	case step.Type == "check" && action.Status == oozie.ActionOK && !hasTrueCase(action.Conf):
		step.Status, step.Failure = oozie.ActionError, &Failure{Meaning: "The check's condition did not hold."}
	case slices.Contains(failureStatuses, action.Status), action.Status == oozie.Killed && action.ErrorCode != "":
		step.Failure = newFailure(action, redactor)
	}
	return step
}

var failureStatuses = []oozie.Status{
	oozie.ActionError, oozie.Failed, oozie.ActionStartManual, oozie.ActionEndManual,
	oozie.ActionUserRetry, oozie.ActionStartRetry, oozie.ActionEndRetry,
}

// decodeCapturedOutput decodes the data of an action, which Oozie has written as Java properties.
func decodeCapturedOutput(data string) map[string]string {
	entries, _, err := jobconf.DecodeProperties(data)
	if err != nil {
		return map[string]string{"": data}
	}
	return entries.ToMap()
}
