package flow

import "slices"

// style trades the node count against the time that Oozie takes to validate a workflow. Its validator walks every
// route (a path from the start), so each step whose routes merge again (a condition, an ignored error) doubles the
// work for all later nodes, unless the routes merge in a join.
type style struct {
	// maxRoutes is the number of routes above which such steps get their own fork.
	maxRoutes int
	// maxRunLength is the maximum number of such steps that share that fork.
	maxRunLength int
	// maxSerialRoutes is the number of routes through a serial path above which its branches get their own forks.
	maxSerialRoutes int
	// enclose puts each section in a fork, so that one route leads from it to the next.
	enclose bool
}

// label is a forward reference to a node that may not have been emitted yet.
type label int

// exits are the outgoing transitions of a part.
type exits struct {
	ok, failed label
	// last is true if the number of routes after ok does not matter.
	last bool
}

type builder struct {
	style
	failFast       bool
	usesSerialPath bool
	names          *Names
	nodes          []Node
	// nodeIndexes maps a label to its node, and referenced is true for labels that have an incoming transition.
	nodeIndexes []int
	referenced  []bool
	// targets backs the To of every node.
	targets []int
	// kill is the shared kill node, and openForks the number of enclosing forks.
	kill      label
	openForks int
	// failing collects the nodes of steps that fail the job, and deferred the
	// markers of failures that must fail the job at its end.
	failing  []failingNode
	deferred []string
}

type failingNode struct {
	index     int
	runsAlone bool
}

func layOut(w Workflow, sections [3]*part, s style) *Result {
	steps, onFailure, always := sections[0], sections[1], sections[2]
	size := 2 * (w.Names.count() + 2)
	b := &builder{
		style: s, failFast: w.FailFast, usesSerialPath: w.PreventDeadlocks, names: w.Names,
		nodes: make([]Node, 0, size), targets: make([]int, 0, 2*size),
		nodeIndexes: make([]int, 0, size), referenced: make([]bool, 0, size), failing: make([]failingNode, 0, size/2),
	}
	b.kill = b.newLabel()
	end := b.newLabel()
	closing, afterHandlers := end, b.kill
	if always != nil {
		closing = b.newLabel()
		afterHandlers = closing
	}
	failed := afterHandlers
	if onFailure != nil || always != nil {
		failed = b.newLabel()
	}
	start, routes := closing, 1
	if steps != nil {
		start = b.newLabel()
		out := exits{ok: closing, failed: failed, last: always == nil}
		if s.enclose {
			b.layOutFork([]*part{steps}, "steps", start, out, 1)
		} else {
			routes = b.layOutPart(steps, start, out, 1)
		}
	}
	// Handlers run to completion even if a parallel handler fails.
	b.failFast = false
	ordinary := len(b.failing)
	if b.referenced[failed] {
		b.layOutHandlers(onFailure, always != nil, failed, afterHandlers)
	}
	b.failing = b.failing[:ordinary]
	if always != nil {
		b.layOutAlways(always, closing, end, routes)
	}
	if b.referenced[b.kill] {
		b.emitNode(b.kill, Node{Name: b.names.Allocate("fail", ""), Kind: Kill})
	}
	b.emitNode(end, Node{Name: b.names.Allocate("end", ""), Kind: End})
	for _, node := range b.nodes {
		for i, to := range node.To {
			node.To[i] = b.nodeIndexes[to]
		}
	}
	return &Result{
		Graph:    Graph{Start: b.nodeIndexes[start], Nodes: b.nodes},
		Failures: b.listFailures(b.failing[:ordinary]), AlwaysFailures: b.listFailures(b.failing[ordinary:]),
	}
}

// layOutHandlers lays out the on_failure steps. If record is true, a marker first records the failure for
// the always steps.
func (b *builder) layOutHandlers(onFailure *part, record bool, entry, next label) {
	if record {
		first := next
		if onFailure != nil {
			first = b.newLabel()
		}
		b.deferred = append(b.deferred, b.emitMarker(entry, b.names.Allocate("on-failure", ""), first))
		entry = first
	}
	switch out := (exits{ok: next, failed: next, last: !record}); {
	case onFailure == nil:
	case b.enclose && record:
		b.layOutFork([]*part{onFailure}, "on-failure", entry, out, 1)
	default:
		b.layOutPart(onFailure, entry, out, 2)
	}
}

func (b *builder) layOutAlways(steps *part, entry, end label, routes int) {
	if len(b.deferred) == 0 && !steps.hasDeferredStep() {
		b.layOutPart(steps, entry, exits{ok: end, failed: b.kill, last: true}, routes)
		return
	}
	outcome := b.newLabel()
	b.layOutPart(steps, entry, exits{ok: outcome, failed: b.kill, last: true}, 2*routes)
	decision := Node{Name: b.names.Allocate("outcome", ""), Kind: Decision, Test: AnyVisited, MarkerNodes: b.deferred}
	b.emitNode(outcome, decision, b.kill, end)
}

func (p *part) hasDeferredStep() bool {
	return len(p.parts) == 0 && p.step.OnError == Defer || slices.ContainsFunc(p.parts, (*part).hasDeferredStep)
}

func (b *builder) listFailures(failing []failingNode) []Failure {
	failures := make([]Failure, len(failing))
	for i, f := range failing {
		node := b.nodes[f.index]
		failures[i] = Failure{Step: node.Step, Transition: b.nodes[node.To[1]].Name, RunsAlone: f.runsAlone}
	}
	slices.SortFunc(failures, func(a, b Failure) int { return a.Step.first - b.Step.first })
	return failures
}

func (b *builder) newLabel() label {
	b.nodeIndexes, b.referenced = append(b.nodeIndexes, -1), append(b.referenced, false)
	return label(len(b.nodeIndexes) - 1)
}

func (b *builder) emitNode(at label, node Node, to ...label) {
	first := len(b.targets)
	for _, target := range to {
		b.targets, b.referenced[target] = append(b.targets, int(target)), true
	}
	node.To = slices.Clip(b.targets[first:])
	b.nodeIndexes[at], b.nodes = len(b.nodes), append(b.nodes, node)
}

// emitMarker emits a decision whose only effect is a value for wf:transition.
// A rerun evaluates it again, whereas a skipped action keeps its old transition.
func (b *builder) emitMarker(at label, name string, next label) string {
	b.emitNode(at, Node{Name: name, Kind: Decision}, next, next)
	return name
}

// layOutPart lays out p. routes is the number of routes that reach entry; the result is the number that reach out.ok.
func (b *builder) layOutPart(p *part, entry label, out exits, routes int) int {
	switch p.shape {
	case series:
		for rest := p.parts; len(rest) > 0; {
			run, on := rest[:b.getRunLength(rest, routes)], out
			rest = rest[len(run):]
			if len(rest) > 0 {
				on = exits{ok: b.newLabel(), failed: out.failed}
			}
			if len(run) == 1 {
				routes = b.layOutPart(run[0], entry, on, routes)
			} else {
				b.layOutMergingFork(composeParts(series, run), entry, on, routes)
			}
			entry = on.ok
		}
		return routes
	case parallel:
		b.layOutFork(p.parts, b.selectForkStem(p), entry, out, routes)
		return routes
	}
	step := p.step
	if p.doublesRoutes() && !out.last && 2*routes > b.maxRoutes {
		b.layOutMergingFork(p, entry, out, routes)
		return routes
	}
	skipping := 0
	if step.IsConditional {
		body := b.newLabel()
		decision := Node{Name: b.names.Allocate(step.Name, "-when"), Kind: Decision, Test: WhenTest, Step: step}
		b.emitNode(entry, decision, body, out.ok)
		entry, skipping = body, routes
	}
	if step.Kind == GroupStep {
		return skipping + b.layOutPart(p.parts[0], entry, out, routes)
	}
	b.layOutLeaf(step, entry, out)
	if step.OnError != Stop {
		routes *= 2
	}
	return skipping + routes
}

// doublesRoutes reports whether p is a step with two routes to its successor.
func (p *part) doublesRoutes() bool {
	return p.shape == single && (p.step.IsConditional || p.step.OnError != Stop)
}

// getRunLength returns the number of leading parts of a series that share one merging fork. Boundaries depend on
// the hashes of names, so that a new step moves few of them.
func (b *builder) getRunLength(parts []*part, routes int) int {
	const boundaryPeriod = 5
	if !parts[0].doublesRoutes() || 2*routes <= b.maxRoutes {
		return 1
	}
	length, splits := 1, 1
	for i, p := range parts[1:] {
		if !p.doublesRoutes() {
			continue
		}
		if splits >= b.maxRunLength || hashText(p.step.Name)%boundaryPeriod == 0 {
			break
		}
		length, splits = i+2, splits+1
	}
	return length
}

// layOutMergingFork puts p in its own fork, whose join merges all routes through p.
func (b *builder) layOutMergingFork(p *part, entry label, out exits, routes int) {
	limit := b.maxRoutes
	if p.shape == series {
		b.maxRoutes = routes << b.maxRunLength
	}
	b.layOutFork([]*part{p}, p.step.Name+"-merge", entry, out, routes)
	b.maxRoutes = limit
}

func (b *builder) layOutLeaf(step *Step, entry label, out exits) {
	node := Node{Name: step.Name, Kind: Action, Step: step}
	if step.Kind == CheckStep {
		node.Kind, node.Test = Decision, CheckTest
	}
	onError, marker := out.ok, step.FailedNode
	if step.OnError == Stop {
		onError = out.failed
	}
	ownKill := step.Kind == CheckStep && onError == b.kill && onError != out.ok && len(b.deferred) == 0
	if step.OnError != Continue && !ownKill {
		b.failing = append(b.failing,
			failingNode{index: len(b.nodes), runsAlone: b.openForks == 0 && node.Kind == Action})
	}
	if marker == "" && (step.OnError == Defer || ownKill) {
		marker = b.names.Allocate(step.Name, "-failed")
	}
	if marker == "" {
		b.emitNode(entry, node, out.ok, onError)
		return
	}
	failed := b.newLabel()
	b.emitNode(entry, node, out.ok, failed)
	if ownKill {
		b.emitNode(failed, Node{Name: marker, Kind: Kill, Step: step})
		return
	}
	b.emitMarker(failed, marker, onError)
	if step.OnError == Defer {
		b.deferred = append(b.deferred, marker)
	}
}

// layOutFork lays out parallel branches; it adds an empty branch to a single one. A branch that fails transitions to the
// join through its own marker, because a node that two branches share would run only once. The decision after the
// join tests these markers.
func (b *builder) layOutFork(branches []*part, stem string, entry label, out exits, routes int) {
	join, serialPaths := b.newLabel(), b.assignPaths(branches)
	paths := make([]label, max(2, len(serialPaths)))
	paths[1] = join
	for i := range serialPaths {
		paths[i] = b.newLabel()
	}
	b.emitNode(entry, Node{Name: b.names.Allocate(stem, "-fork"), Kind: Fork}, paths...)
	b.openForks++
	var markers []string
	for i, serialPath := range serialPaths {
		markers = append(markers, b.layOutSerialPath(serialPath, paths[i], join, out, routes)...)
	}
	b.openForks--
	joinNode := Node{Name: b.names.Allocate(stem, "-join"), Kind: Join}
	if markers == nil {
		b.emitNode(join, joinNode, out.ok)
		return
	}
	outcome := b.newLabel()
	b.emitNode(join, joinNode, outcome)
	decision := Node{Name: b.names.Allocate(stem, "-outcome"), Kind: Decision, Test: AnyVisited, MarkerNodes: markers}
	b.emitNode(outcome, decision, out.failed, out.ok)
}

// getMarkerName names the marker of a failed branch after a step that is in no nested fork.
func (p *part) getMarkerName() (stem, suffix string) {
	if p.shape == single && p.step.FailedNode == "" {
		return p.step.Name, "-failed"
	}
	if step := p.findFirstOutsideForks(); step != nil {
		return step.Name, "-stopped"
	}
	return p.step.Name, "-branch-stopped"
}

func (p *part) findFirstOutsideForks() *Step {
	if p.shape == single {
		return p.step
	}
	for i := 0; p.shape == series && i < len(p.parts); i++ {
		if step := p.parts[i].findFirstOutsideForks(); step != nil {
			return step
		}
	}
	return nil
}

// selectForkStem names a fork after its first declared step or that step's group. Nested forks with the same first step
// use the later candidates; no outer fork can have used the last one.
func (b *builder) selectForkStem(p *part) string {
	opening := p.step
	for _, step := range [...]*Step{opening.parent, opening} {
		if step != nil && step.first == opening.first && !b.names.contains(b.names.joinWithinLimit(step.Name, "-fork")) {
			return step.Name
		}
	}
	return p.parts[1].step.Name
}
