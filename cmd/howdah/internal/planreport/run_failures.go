package planreport

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// RunFailure is an error in the evaluation of a run. Secrets are redacted.
type RunFailure struct {
	// Step is as in ValueChange. It is empty if the run cannot be created, or its workflow cannot be submitted.
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
}

func (f RunFailure) describe() RichText {
	if f.Step == "" {
		return formatRich("fails: @", printable.OneLine(f.Message))
	}
	return formatRich("step @ fails: @", f.Step, printable.OneLine(f.Message))
}

// maskPrefix starts the replacement of a secret in the plan's texts, which may have a number.
var maskPrefix = strings.TrimSuffix(jobconf.Masked, ")")

// addFailure records err, which may be nil, unless it results from what the plan lacks: a cluster, a definition, or the
// value of a secret.
func (d *runDiff) addFailure(step string, err error) {
	_, isUnsupported := errors.AsType[*simulator.UnsupportedError](err)
	if err == nil || isUnsupported || errors.Is(err, timetable.ErrLate) ||
		simulator.IsMissingDefinition(err) || errors.Is(err, fs.ErrNotExist) ||
		strings.Contains(err.Error(), maskPrefix) {
		return
	}
	d.failures = append(d.failures, RunFailure{step, err.Error()})
}

// addNodeFailures records the errors of the nodes of after that before does not have. Either may be nil. prefix starts
// the addresses of their steps.
func (d *runDiff) addNodeFailures(prefix string, before, after *simulator.Preview) {
	if after == nil {
		return
	}
	oldNodes, steps := map[string]*simulator.NodePreview{}, indexSteps(after)
	if before != nil {
		for _, node := range before.Nodes {
			oldNodes[node.Node.NodeName()] = node
		}
	}
	for _, node := range after.Nodes {
		name := node.Node.NodeName()
		if old := cmp.Or(oldNodes[name], &simulator.NodePreview{}); old.Error == nil {
			d.addFailure(prefix+steps.getAddress(name), node.Error)
			d.addNodeFailures(prefix+steps.getAddress(name)+".step.", old.Child, node.Child)
		}
	}
}

// redactFailures removes from d.failures the secrets of redactor, and those of workflows, which may be nil.
func (d *runDiff) redactFailures(redactor *jobconf.Redactor, workflows []*simulator.Preview) {
	for _, workflow := range workflows {
		if workflow != nil && len(d.failures) > 0 {
			workflow.AddSecrets(redactor)
		}
	}
	for i, failure := range d.failures {
		d.failures[i].Message = redactor.Redact(simulator.FormatUnknown(failure.Message))
	}
}
