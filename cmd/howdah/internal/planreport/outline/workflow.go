package outline

import (
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
)

// node is a workflow node. One without a part is a fork, a join, an end, a kill or a generated node.
type node struct {
	part *Part
	// next are the successors on success, and onError those on failure.
	next, onError []string
	// skip is the successor of a `when` whose condition is false.
	skip string
	// failureTest is the condition under which a generated decision transitions to onError.
	failureTest string
	// testedNodes are the nodes whose transitions failureTest reads.
	testedNodes []string
}

// transition is a node's outgoing edges in comparable form.
type transition struct{ from, next, onError, failureTest string }

// HasSameTransitions reports whether o and other have the same nodes, in the same order, with the same successors.
func (o *Outline) HasSameTransitions(other *Outline) bool {
	return slices.Equal(o.transitions, other.transitions)
}

// whenSuffix ends the name of the decision that the compiler generates for a `when`.
const whenSuffix = "-when"

func (o *Outline) readWorkflow(w *definition.Workflow) {
	application := o.Parts[0]
	for _, credential := range w.Credentials {
		part := o.getOrAddPart(ID{Credential, credential.Name})
		part.addNonEmpty("type", credential.Type)
		part.setProperties("property", credential.Properties)
	}
	o.graph, o.nodes, o.transitions = w.BuildGraph(), map[string]*node{}, []transition{{next: w.Start}}
	for _, source := range w.Nodes {
		name, n := source.NodeName(), o.readNode(source, w.Global)
		o.nodes[name], o.NodeNames[name] = n, true
		onError := strings.Join(n.onError, ",")
		if n.part != nil {
			n.part.Successors, n.part.ErrorSuccessor = n.next, onError
		}
		o.transitions = append(o.transitions, transition{name, strings.Join(n.next, ","), onError, n.failureTest})
	}
	for _, source := range w.Nodes {
		n := o.nodes[source.NodeName()]
		// A `when` can be in a fork whose other path is its join; that path imposes no order.
		if len(n.next) == 2 && n.part == nil && o.findSkipTarget(n.next[0]) == n.next[1] {
			n.next = n.next[:1]
		}
		if decision, isDecision := source.(*definition.Decision); isDecision && isWhen(decision) {
			name := strings.TrimSuffix(decision.Name, whenSuffix)
			part := o.Part(ID{Step, name})
			if part == nil {
				part = o.getOrAddPart(ID{Group, name})
			}
			part.setSetting(Key{Noun: "when"}, decision.Cases[0].Condition)
		}
	}
	application.readElement(w.SLA, "", "property")
	if slices.ContainsFunc(o.Parts, func(p *Part) bool { return p.readsQueueProperty }) {
		application.removeSetting(Key{JobProperty, schema.QueueProperty})
	}
	global := w.Global
	if slices.ContainsFunc(o.Parts, (*Part).inheritsGlobal) {
		// The steps show the other settings, and each of them may override the addresses.
		global = definition.Global{ResourceManager: global.ResourceManager, NameNode: global.NameNode}
	}
	application.readGlobal(global, "global ")
	application.removeDefaultAddresses("global ")
	o.recordFailureMessages()
	o.linkPredecessors(w.Start)
}

func (o *Outline) readNode(source definition.Node, global definition.Global) *node {
	switch source := source.(type) {
	case *definition.Action:
		if source.IsNoOp() {
			return &node{next: []string{source.OK}}
		}
		part := o.readStep(source, global)
		// o.graph retains source, and a report retains two outlines per application, so the XML trees are released.
		source.Body, source.SLA = nil, nil
		return &node{part: part, next: []string{source.OK}, onError: []string{source.Error}}
	case *definition.Decision:
		return o.readDecision(source)
	case *definition.Kill:
		o.getOrAddPart(ID{Kill, source.Name}).setSetting(Key{Noun: "message"}, source.Message)
	}
	return &node{next: source.Successors()}
}

// findSkipTarget returns the skip of the named node or, if that is a no-op, of its successor.
func (o *Outline) findSkipTarget(name string) string {
	if action, isAction := o.graph[name].(*definition.Action); isAction && action.IsNoOp() {
		name = action.OK
	}
	if n := o.nodes[name]; n != nil {
		return n.skip
	}
	return ""
}

func isWhen(d *definition.Decision) bool {
	return len(d.Cases) == 1 && strings.HasSuffix(d.Name, whenSuffix)
}

func (o *Outline) readDecision(d *definition.Decision) *node {
	if len(d.Cases) == 1 {
		c := d.Cases[0]
		tested := listTestedNodes(c.Condition)
		switch {
		case d.IsForkEntry():
			return &node{next: []string{d.Default}}
		case isWhen(d):
			return &node{next: []string{c.To}, skip: d.Default}
		case c.To == d.Default || strings.Contains(d.Name, "outcome") && tested != nil:
			return &node{
				next: []string{d.Default}, onError: []string{c.To}, failureTest: c.Condition, testedNodes: tested,
			}
		}
	}
	part := o.getOrAddPart(ID{Decision, d.Name})
	for _, c := range d.Cases {
		part.appendSetting(Key{Noun: "condition"}, c.Condition)
	}
	return &node{part: part, next: d.Successors()}
}

func (o *Outline) readStep(action *definition.Action, global definition.Global) *Part {
	part := o.getOrAddPart(ID{Step, action.Name})
	part.addNonEmpty("credentials", action.Credentials)
	part.addNonEmpty("retry_max", action.RetryMax)
	part.addNonEmpty("retry_interval", action.RetryInterval)
	part.addNonEmpty("retry_policy", action.RetryPolicy)
	propertyNoun := "property"
	switch {
	case action.Type() == "sub-workflow":
		part.Type, propertyNoun = "workflow", "param"
	case action.Body.Child("streaming") != nil:
		part.Type = "streaming"
	default:
		part.Type = strings.ReplaceAll(action.Type(), "-", "")
	}
	if part.inheritsGlobal() {
		// An action's own address replaces the global one.
		if definition.FindResourceManager(action.Body) != nil {
			global.ResourceManager = nil
		}
		if action.Body.Child("name-node") != nil {
			global.NameNode = nil
		}
		part.readGlobal(global, "")
	}
	part.readElements(action.Body.ChildrenExcept(), "", propertyNoun)
	part.addNonEmpty("schema", action.Body.Attr("xmlns"))
	part.readElement(action.SLA, "", "property")
	part.setSetting(Key{Noun: "type"}, part.Type)
	part.separateGuard()
	o.mergeQueueSettings(part)
	part.removeDefaultAddresses("")
	return part
}

// readGlobal adds the contents of <global> as settings whose nouns start with prefix.
func (p *Part) readGlobal(global definition.Global, prefix string) {
	if global.ResourceManager != nil {
		p.appendSetting(Key{Noun: prefix + "resource_manager"}, *global.ResourceManager)
	}
	if global.NameNode != nil {
		p.appendSetting(Key{Noun: prefix + "name_node"}, *global.NameNode)
	}
	p.readElement(global.Launcher, prefix, prefix+"property")
	p.addNonEmpty(prefix+"job_xml", global.JobXML...)
	p.setProperties(prefix+"property", global.Configuration)
}

// inheritsGlobal reports whether <global> is shown as settings of the part.
func (p *Part) inheritsGlobal() bool {
	return p.Kind == Step && !slices.Contains([]string{"email", "ssh", "fs", "workflow"}, p.Type)
}

var addressProperties = map[string]string{
	"name_node": schema.NameNodeProperty, "resource_manager": schema.ResourceManagerProperty,
}

// removeDefaultAddresses removes each cluster address that is only a reference to its job property.
func (p *Part) removeDefaultAddresses(prefix string) {
	for noun, property := range addressProperties {
		if setting, _ := p.Setting(Key{Noun: prefix + noun}); isReferenceTo(property, setting.Exact) {
			p.removeSetting(setting.Key)
		}
	}
}

var queueProperties = []string{
	"mapreduce.job.queuename", "tez.queue.name",
	schema.LauncherProperty("queue", schema.Oozie51), schema.LauncherProperty("queue", schema.Oozie43),
}

// mergeQueueSettings replaces the properties and arguments that the compiler generates for a step's queue with one
// setting.
func (o *Outline) mergeQueueSettings(part *Part) {
	queue, found := part.Setting(Key{"property", "mapreduce.job.queuename"})
	if !found {
		return
	}
	for _, name := range queueProperties {
		if duplicate, _ := part.Setting(Key{"property", name}); duplicate.Exact == queue.Exact {
			part.removeSetting(duplicate.Key)
		}
	}
	for noun, generated := range map[string]string{
		"args": strings.Join([]string{
			"--hiveconf", "mapreduce.job.queuename=" + queue.Exact, "--hiveconf", "tez.queue.name=" + queue.Exact,
		}, elementSeparator),
		"spark_opts": "--queue " + queue.Exact,
	} {
		setting, _ := part.Setting(Key{Noun: noun})
		if rest, found := strings.CutPrefix(setting.Exact, generated); found {
			part.removeSetting(setting.Key)
			for element := range strings.SplitSeq(strings.TrimLeft(rest, elementSeparator+" "), elementSeparator) {
				if rest != "" {
					part.appendSetting(setting.Key, element)
				}
			}
		}
	}
	property, found := o.Parts[0].Setting(Key{JobProperty, schema.QueueProperty})
	if found && isReferenceTo(schema.QueueProperty, queue.Exact) {
		queue.Exact, part.readsQueueProperty = property.Exact, true
	}
	part.setSetting(Key{Noun: "queue"}, queue.Exact)
}

// findNearestParts returns the first step or decision on each success path from the nodes named starts.
func (o *Outline) findNearestParts(starts []string) (parts []*Part) {
	o.graph.FindReachable(func(source definition.Node) []string {
		n := o.nodes[source.NodeName()]
		if n.part == nil {
			return n.next
		}
		parts = append(parts, n.part)
		return nil
	}, starts...)
	return parts
}

// linkPredecessors sets Predecessors and IsFailureHandler of each step and decision. start is the name of the first
// node.
func (o *Outline) linkPredecessors(start string) {
	errorTargets := map[string]bool{}
	for _, n := range o.nodes {
		for _, target := range n.onError {
			errorTargets[target] = true
		}
	}
	// A check's default transition has the same target as error transitions, and is a failure too.
	for _, n := range o.nodes {
		if last := len(n.next) - 1; n.isDecision() && last > 0 && errorTargets[n.next[last]] {
			n.next = n.next[:last]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.nodes)) {
		if n := o.nodes[name]; n.part != nil {
			for _, successor := range o.findNearestParts(n.next) {
				successor.Predecessors = append(successor.Predecessors, name)
			}
		}
	}
	onSuccessPath := o.graph.FindReachable(func(n definition.Node) []string {
		return o.nodes[n.NodeName()].next
	}, start)
	for _, part := range o.findNearestParts(slices.Collect(maps.Keys(errorTargets))) {
		part.IsFailureHandler = !onSuccessPath[part.Name] && len(part.Predecessors) == 0
	}
}
