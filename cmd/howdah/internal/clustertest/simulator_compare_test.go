//go:build cluster

package clustertest

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// jobFacts has what a real job and a simulated one must agree on, by a name such as "child/load status".
type jobFacts map[string]string

// hasEngineMessage reports whether an error's message comes from a Java library, which the simulator does not imitate.
func hasEngineMessage(code string) bool {
	return slices.Contains([]string{"EL_ERROR", "E0756", "JA007", "JDOMParseException", "XML_ERROR"}, code)
}

func (facts jobFacts) addError(name, code, message string) {
	facts[name+" error"] = code
	if !hasEngineMessage(code) {
		facts[name+" message"] = message
	}
}

// addRealJob adds the facts of a job and of its sub-workflows. names gets a replacement for the id of each.
func (facts jobFacts) addRealJob(c *Cluster, prefix string, job *oozie.Workflow, names map[string]string) {
	facts[prefix+"status"], names[job.ID] = string(job.Status), "(job "+prefix+")"
	for _, action := range job.Actions {
		name := prefix + action.Name
		if action.Type == ":START:" {
			continue
		}
		facts[name+" status"], facts[name+" retries"] = string(action.Status), fmt.Sprint(action.UserRetries)
		facts.addError(name, string(action.ErrorCode), action.ErrorMessage)
		if !action.IsControlNode() && !hasEngineMessage(string(action.ErrorCode)) {
			body, err := xmltree.Parse([]byte(action.Conf))
			RequireNoError(c.t, err)
			facts[name+" XML"] = normalizeAction(body)
		}
		if action.Type == "sub-workflow" && action.ExternalID != "" {
			facts.addRealJob(c, name+"/", c.GetWorkflow(action.ExternalID), names)
		}
	}
}

func (facts jobFacts) addSimulatedJob(prefix string, job *simulator.Job, names map[string]string) {
	facts[prefix+"status"], names[job.ID] = string(job.Status), "(job "+prefix+")"
	for _, run := range job.Nodes {
		name, failure := prefix+run.Node.NodeName(), simulator.ActionError{}
		if run.Error != nil {
			failure = *run.Error
		}
		facts[name+" status"], facts[name+" retries"] = string(run.Status), fmt.Sprint(max(0, run.Attempts-1))
		facts.addError(name, failure.Code, failure.Message)
		if run.Body != nil && !hasEngineMessage(failure.Code) {
			facts[name+" XML"] = normalizeAction(run.Body)
		}
		if run.Child != nil {
			facts.addSimulatedJob(name+"/", run.Child, names)
		}
	}
}

// normalizeAction prints an action's XML. Oozie appends what it merges from <global>, and prints properties in the order
// of a hash table, so the addresses and the properties are sorted.
func normalizeAction(body *xmltree.Element) string {
	var merged, others []string
	for _, property := range definition.ParseProperties(body.Child("configuration")) {
		merged = append(merged, fmt.Sprintf("%s=%q", property.Name, property.Value))
	}
	var format func(e *xmltree.Element) string
	format = func(e *xmltree.Element) string {
		attributes := slices.DeleteFunc(slices.Clone(e.Attrs), func(a xmltree.Attr) bool {
			return strings.HasPrefix(a.Name, "xmlns")
		})
		text := fmt.Sprintf("%s%q%q", e.Local(), attributes, e.Text)
		for _, child := range e.Children {
			text += "(" + format(child) + ")"
		}
		return text
	}
	for _, child := range body.ChildrenExcept("configuration") {
		switch child.Local() {
		case "name-node":
			merged = append(merged, format(child))
		case "resource-manager", "job-tracker":
			merged = append(merged, "resource-manager "+child.Text)
		case "job-xml":
			others = append([]string{format(child)}, others...)
		default:
			others = append(others, format(child))
		}
	}
	slices.Sort(merged)
	return body.Local() + " " + strings.Join(slices.Concat(merged, others), " ")
}

func (facts jobFacts) replaceJobIDs(names map[string]string) {
	for key := range facts {
		for id, name := range names {
			facts[key] = strings.ReplaceAll(facts[key], id, name)
		}
	}
}

// listDifferences compares a real job that has ended with a simulated one, and the files that each has left in directory.
func listDifferences(
	c *Cluster, real *oozie.Workflow, simulated *simulator.Job, files *simulator.FileSystem, directory string,
) (differences []string) {
	expected, actual, realNames, simulatedNames := jobFacts{}, jobFacts{}, map[string]string{}, map[string]string{}
	expected.addRealJob(c, "", real, realNames)
	actual.addSimulatedJob("", simulated, simulatedNames)
	RequireNoError(c.t, c.HDFS.Walk(directory, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			name += "/"
		}
		expected["file "+name] = "exists"
		return err
	}))
	for _, name := range files.ListPaths() {
		if strings.HasPrefix(name, directory+"/") {
			actual["file "+name] = "exists"
		}
	}
	expected.replaceJobIDs(realNames)
	actual.replaceJobIDs(simulatedNames)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(actual))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if expected[key] != actual[key] {
			differences = append(differences, fmt.Sprintf("%s:\n  Oozie:     %s\n  simulator: %s", key, expected[key], actual[key]))
		}
	}
	return differences
}
