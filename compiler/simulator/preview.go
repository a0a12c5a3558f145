package simulator

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Reach is the condition under which a job enters a node.
type Reach string

// The values of Reach. The first two assume that no step fails.
const (
	Always    Reach = "always"
	Maybe     Reach = "maybe"
	OnFailure Reach = "on_failure"
	Never     Reach = "never"
)

// Preview is every route that a job can take.
type Preview struct {
	// Application is as in Job.
	Application *release.Application
	Workflow    *definition.Workflow
	Properties  map[string]string
	// Nodes are in topological order, and otherwise in that of the document.
	Nodes []*NodePreview
}

// NodePreview is what is known about a node before the job runs.
type NodePreview struct {
	Node  definition.Node
	Reach Reach
	// Causes are the unknown values that decide whether a node with the reach Maybe is entered.
	Causes []string
	// Body is an action's evaluated XML, with markers. It is nil if the reach is Never, or after an error.
	Body *xmltree.Element
	// Successors are the possible transitions of a decision.
	Successors []string
	// Error is set if the node would fail the job, or cannot be evaluated.
	Error error
	// Child is set for a sub-workflow action whose definition is available and is not one of its callers'.
	Child *Preview
}

// Preview describes a job with the submitted properties, of which some may contain markers. Whatever depends on a
// captured value, a file, the clock or a job's id is unknown.
func (c *Cluster) Preview(properties map[string]string) (*Preview, error) {
	submitted, err := c.submit(properties, nil, nil)
	if err != nil {
		return nil, err
	}
	jobCount := 0
	return buildPreview(submitted, nil, &jobCount), nil
}

// previewer implements jobState for a job that is not executed.
type previewer struct {
	*instance
	evaluator *evaluator
	callers   []*definition.Workflow
	jobCount  *int
	nodes     map[string]*NodePreview
	// steps has the step of each node that is not generated, by name.
	steps map[string]release.Node
	// descendants caches the nodes that are reachable from the one being evaluated.
	descendants map[string]bool
	// arrivals has the routes on which no step has failed, by the node that they lead to.
	arrivals map[string][]route
	// isReachedOnFailure has the nodes that a route with a failed step leads to.
	isReachedOnFailure map[string]bool
	// assumesFailure is true while a node is evaluated for such a route.
	assumesFailure bool
}

// route is a part of the job's flow. An unknown decision divides its weight, so a node is always entered if the
// weights that arrive add up to 1.
type route struct {
	weight *big.Rat
	causes []string
	branch *branch
}

// branch is one path of a fork.
type branch struct {
	parent *branch
	fork   *definition.Fork
}

func buildPreview(submitted *instance, callers []*definition.Workflow, jobCount *int) *Preview {
	*jobCount++
	p := &previewer{
		instance: submitted, callers: append(slices.Clip(callers), submitted.workflow), jobCount: jobCount,
		nodes: map[string]*NodePreview{}, isReachedOnFailure: map[string]bool{},
		arrivals: map[string][]route{submitted.workflow.Start: {{weight: big.NewRat(1, 1)}}},
	}
	p.evaluator, p.steps = newEvaluator(submitted, p), p.application.IndexNodes()
	preview := &Preview{Application: p.application, Workflow: p.workflow, Properties: p.properties}
	for _, node := range sortTopologically(p.workflow, p.graph) {
		preview.Nodes = append(preview.Nodes, p.visitNode(node))
	}
	return preview
}

// sortTopologically orders the nodes so that each follows its predecessors, except in a cycle.
func sortTopologically(workflow *definition.Workflow, graph definition.Graph) (sorted []definition.Node) {
	predecessors := map[string][]definition.Node{}
	for _, node := range workflow.Nodes {
		for _, successor := range node.Successors() {
			predecessors[successor] = append(predecessors[successor], node)
		}
	}
	isVisited := make(map[string]bool, len(graph))
	var visit func(node definition.Node)
	visit = func(node definition.Node) {
		if isVisited[node.NodeName()] {
			return
		}
		isVisited[node.NodeName()] = true
		for _, predecessor := range predecessors[node.NodeName()] {
			visit(predecessor)
		}
		sorted = append(sorted, node)
	}
	for _, node := range workflow.Nodes {
		visit(node)
	}
	return sorted
}

// mergeRoutes returns the flow through node. Its weight is 0 if no route arrives.
func mergeRoutes(node definition.Node, routes []route) route {
	merged, byBranch := route{weight: new(big.Rat)}, map[*branch]*big.Rat{}
	for _, r := range routes {
		merged.weight.Add(merged.weight, r.weight)
		merged.causes, merged.branch = append(merged.causes, r.causes...), r.branch
		if byBranch[r.branch] == nil {
			byBranch[r.branch] = new(big.Rat)
		}
		byBranch[r.branch].Add(byBranch[r.branch], r.weight)
	}
	if _, isJoin := node.(*definition.Join); isJoin && merged.branch != nil {
		if len(byBranch) < len(merged.branch.fork.Paths) {
			return route{weight: new(big.Rat)}
		}
		for _, weight := range byBranch {
			if weight.Cmp(merged.weight) < 0 {
				merged.weight = weight
			}
		}
		merged.branch = merged.branch.parent
	}
	merged.causes = removeDuplicates(merged.causes)
	return merged
}

func (p *previewer) visitNode(node definition.Node) *NodePreview {
	name, preview := node.NodeName(), &NodePreview{Node: node, Reach: Never}
	flow := mergeRoutes(node, p.arrivals[name])
	switch {
	case flow.weight.Cmp(big.NewRat(1, 1)) >= 0:
		preview.Reach, flow.causes = Always, nil
	case flow.weight.Sign() > 0 && p.steps[name].Role == release.NodeHandler:
		preview.Reach = OnFailure // A check may fail, but so may any other step.
	case flow.weight.Sign() > 0:
		preview.Reach, preview.Causes = Maybe, flow.causes
	case p.isReachedOnFailure[name]:
		preview.Reach = OnFailure
	}
	p.nodes[name] = preview
	if preview.Reach == Never {
		return preview
	}
	p.assumesFailure, p.evaluator.nodeName, p.descendants = preview.Reach == OnFailure, name, nil
	successors, failureSuccessors := node.Successors(), node.Successors()
	switch node := node.(type) {
	case *definition.Action:
		p.evaluateAction(preview, node)
		successors, failureSuccessors, p.isReachedOnFailure[node.Error] = []string{node.OK}, []string{node.OK}, true
	case *definition.Decision:
		var causes []string
		preview.Successors, causes, preview.Error = p.evaluateDecision(node)
		successors, flow.causes = preview.Successors, slices.Concat(flow.causes, causes)
		flow.weight = new(big.Rat).Quo(flow.weight, big.NewRat(int64(len(successors)), 1))
		p.assumesFailure = true
		failureSuccessors, _, _ = p.evaluateDecision(node) // An error there leaves every transition possible.
	}
	for _, successor := range failureSuccessors {
		p.isReachedOnFailure[successor] = p.isReachedOnFailure[successor] || p.isReachedOnFailure[name]
	}
	for _, successor := range successors {
		next := flow
		if fork, isFork := node.(*definition.Fork); isFork {
			next.branch = &branch{flow.branch, fork}
		}
		if flow.weight.Sign() > 0 {
			p.arrivals[successor] = append(p.arrivals[successor], next)
		}
	}
	return preview
}

func (p *previewer) evaluateText(source *expression) (string, error) {
	if source.err != nil {
		return "", source.err
	}
	return p.evaluator.evaluatePartially(source.tree)
}

// evaluateDecision returns the possible transitions, which are all of them after an error.
func (p *previewer) evaluateDecision(node *definition.Decision) (successors, causes []string, err error) {
	cases, err := p.bodies[node.Name].evaluate(p.evaluateText)
	if err != nil {
		return removeDuplicates(node.Successors()), []string{node.Name}, err
	}
	for _, c := range cases.Children {
		if c.Text == "true" {
			return removeDuplicates(append(successors, c.Attr("to"))), causes, nil
		}
		if HasUnknown(c.Text) {
			successors, causes = append(successors, c.Attr("to")), append(causes, listCauses(c.Text)...)
		}
	}
	return removeDuplicates(append(successors, node.Default)), causes, nil
}

func (p *previewer) evaluateAction(preview *NodePreview, node *definition.Action) {
	body, err := p.bodies[node.Name].evaluate(p.evaluateText)
	if err != nil {
		preview.Error = err
		return
	}
	if failure := checkStart(body, p.cluster.version); failure != nil {
		preview.Error = failure
		return
	}
	preview.Body = body
	if node.Type() != subWorkflowElement {
		return
	}
	switch child, err := p.submitChild(body, MarkUnknown("wf::id()"), nil); {
	case errors.Is(err, errNoDefinition):
	case err != nil:
		preview.Error = err
	case *p.jobCount >= maxJobCount:
		preview.Error = newUnsupportedError("more than %d sub-workflow jobs", maxJobCount)
	case !slices.Contains(p.callers, child.workflow):
		preview.Child = buildPreview(child, p.callers, p.jobCount)
	}
}

// describeNode returns how the source refers to the step of a node.
func (p *previewer) describeNode(name string) string {
	if step := p.steps[name].Step; step != "" {
		return "step." + step
	}
	return name
}

// mayHaveRun reports whether the job can have entered a node before the one that is being evaluated.
func (p *previewer) mayHaveRun(name string) bool {
	node := p.nodes[name]
	if node == nil {
		// A node that is later in the order may be in a parallel branch.
		if p.descendants == nil {
			p.descendants = p.graph.FindReachable(definition.Node.Successors, p.evaluator.nodeName)
		}
		return p.graph[name] != nil && !p.descendants[name]
	}
	return name != p.evaluator.nodeName && node.Reach != Never && (node.Reach != OnFailure || p.assumesFailure)
}

func (p *previewer) readCaptured(nodeName string) (el.Map, bool) {
	return el.Map{}, p.checkCapturedKey(nodeName, "") == nil
}

func (p *previewer) checkCapturedKey(nodeName, key string) error {
	switch _, isAction := p.graph[nodeName].(*definition.Action); {
	case !isAction || !p.mayHaveRun(nodeName):
		return nil
	case key == "":
		return newUnknownError(p.describeNode(nodeName) + ".captured")
	}
	return newUnknownError(fmt.Sprintf("%s.captured[%q]", p.describeNode(nodeName), key))
}

func (p *previewer) callStateFunction(name string, args []el.Value) (el.Value, error) {
	readsError := name == "wf:lastErrorNode" || name == "wf:errorCode" || name == "wf:errorMessage"
	switch {
	case readsError && !p.assumesFailure, nodeResultFunctions[name] != nil && !p.mayHaveRun(args[0].ToString()):
		return el.Null{}, nil
	case readsError || name == "wf:transition" && p.assumesFailure:
		return nil, newUnknownError("the failure")
	case name == "wf:transition":
		return p.readTransition(args[0].ToString())
	}
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = strconv.Quote(strings.TrimPrefix(arg.ToString(), p.cluster.target.NameNode))
	}
	return nil, newUnknownError(el.HCLName(name) + "(" + strings.Join(quoted, ", ") + ")")
}

// readTransition returns the transition of a node on a route on which no step has failed.
func (p *previewer) readTransition(name string) (el.Value, error) {
	preview := p.nodes[name]
	if preview != nil && preview.Reach == Always {
		switch node := preview.Node.(type) {
		case *definition.Action:
			return el.Text(node.OK), nil
		case *definition.Join:
			return el.Text(node.To), nil
		case *definition.Fork:
			return el.Text("*"), nil
		}
		if len(preview.Successors) == 1 {
			return el.Text(preview.Successors[0]), nil
		}
	}
	if preview != nil && len(preview.Causes) > 0 {
		return nil, newUnknownError(strings.Join(preview.Causes, ", "))
	}
	return nil, newUnknownError("the route through " + p.describeNode(name))
}
