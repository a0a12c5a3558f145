package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Dialect selects a version of Oozie's fork/join validator.
type Dialect uint8

// The validators.
const (
	// Oozie5 lets any routes merge once they have taken an error transition.
	Oozie5 Dialect = iota
	// Oozie4 resets that state at the next ok transition, as 4.3 does.
	Oozie4
)

// Rule is a validation rule. Oozie's own rules are identified by their error codes.
type Rule string

// The rules.
const (
	RuleCycle        Rule = "E0707"
	RuleUnevenForks  Rule = "E0730"
	RuleNoJoin       Rule = "E0733"
	RuleEndInFork    Rule = "E0737"
	RuleNoFork       Rule = "E0742"
	RuleTwoRoutes    Rule = "E0743"
	RuleRepeatedPath Rule = "E0744"
	RuleTwoJoins     Rule = "E0757"
	RuleTwoForks     Rule = "E0758"
	// RuleSharedNode is violated by a graph that Oozie accepts and that can hang.
	RuleSharedNode Rule = "shared node"
	// RuleUnreachable is violated by a node that Oozie accepts and never runs.
	RuleUnreachable Rule = "unreachable"
)

// Problem is a violation of a rule.
type Problem struct {
	Rule Rule
	// Node is the index of the node to fix.
	Node int
	Text string
}

// Report is the result of validating a graph.
type Report struct {
	Problems []Problem
	// Visits is how many nodes Oozie's validator, which walks every route, would visit.
	Visits int
}

// MaxVisits is the upper bound of Visits. Oozie would need many seconds for as many.
const MaxVisits = 50_000_000

const none = -1

// Validate applies all rules. Like Oozie, it stops at the first violation of one of Oozie's rules.
func Validate(g Graph, dialect Dialect) Report {
	v := newValidator(g)
	v.dialect = dialect
	if !v.checkRoutes() {
		return v.Report
	}
	unreachable := len(v.Problems)
	v.Visits = v.walk(g.Start, none, route{fork: none, decision: none, ok: true})
	if len(v.Problems) == unreachable {
		v.checkPairs()
	}
	if len(v.Problems) == unreachable {
		v.checkSharing()
	}
	return v.Report
}

// ValidateTransitions applies the rules that remain when fork/join validation is disabled.
func ValidateTransitions(g Graph) Report {
	v := newValidator(g)
	v.checkRoutes()
	return v.Report
}

type validator struct {
	Graph
	Report
	dialect  Dialect
	states   []nodeState
	stack    []int
	rejected bool
	// visitCounts memoizes the visit count from a node on a route, where routes merge.
	visitCounts map[arrival]int
}

type nodeState struct {
	state    visitState
	arrivals int
	// entered is true if a route without an error transition has arrived, and decision is its first decision.
	entered  bool
	decision int
	// partner is a fork's join or a join's fork.
	partner int
	// path is the sequence number of the last fork path that reached the node.
	path        int
	leadsToJoin bool
}

// route is the state that Oozie's validator tracks along a path from the start.
type route struct {
	fork, decision int
	ok             bool
}

type arrival struct {
	node int
	route
}

func newValidator(g Graph) *validator {
	v := &validator{Graph: g, states: make([]nodeState, len(g.Nodes)), stack: make([]int, 0, len(g.Nodes))}
	for i := range v.states {
		v.states[i].partner = none
	}
	return v
}

func (v *validator) getName(node int) string { return v.Nodes[node].Name }

func (v *validator) report(rule Rule, node int, format string, names ...string) {
	quoted := make([]any, len(names))
	for i, name := range names {
		quoted[i] = name
	}
	v.Problems = append(v.Problems, Problem{Rule: rule, Node: node, Text: fmt.Sprintf(format, quoted...)})
}

func (v *validator) reject(rule Rule, node int, format string, names ...string) {
	if !v.rejected {
		v.rejected = true
		v.report(rule, node, format, names...)
	}
}

// checkRoutes looks for a cycle and for unreachable nodes, and reports whether there is no cycle.
func (v *validator) checkRoutes() bool {
	v.visitReachable(v.Start)
	if v.rejected {
		return false
	}
	for i, node := range v.Nodes {
		if v.states[i].state == unvisited && node.Kind != End {
			v.report(RuleUnreachable, i, "%q is unreachable from the first step, so it would never run.", node.Name)
		}
	}
	return true
}

func (v *validator) visitReachable(node int) {
	info := &v.states[node]
	info.arrivals++
	switch info.state {
	case visiting:
		var names []string
		for _, i := range append(slices.Clone(v.stack[slices.Index(v.stack, node):]), node) {
			names = append(names, v.getName(i))
		}
		v.reject(RuleCycle, v.stack[len(v.stack)-1],
			"The transitions form a cycle: %s.", strings.Join(names, " -> "))
	case unvisited:
		info.state, v.stack = visiting, append(v.stack, node)
		for _, next := range v.Nodes[node].To {
			v.visitReachable(next)
		}
		info.state, v.stack = visited, v.stack[:len(v.stack)-1]
	}
}

// walk simulates Oozie's validator and returns its visit count, without repeating identical walks.
func (v *validator) walk(node, from int, r route) int {
	if v.rejected {
		return 0
	}
	n, info := &v.Nodes[node], &v.states[node]
	switch n.Kind {
	case Kill:
		return 1
	case End:
		if r.fork != none {
			v.reject(RuleEndInFork, from, "%q leads to the end from inside the fork %q. "+
				"Every path in a fork must reach its join or a kill node.", v.getName(from), v.getName(r.fork))
		}
		return 1
	case Join:
		v.pairJoin(node, from, r.fork)
		return 1
	}
	if r.ok {
		if info.entered && (r.decision == none || r.decision != info.decision) {
			v.reject(RuleTwoRoutes, from, "%q leads to %q, which another path reaches too. "+
				"Oozie lets paths merge only in a join, or if they diverged after the same decision.", v.getName(from),
				n.Name)
		}
		info.entered, info.decision = true, r.decision
	}
	// On a route with no decision, Oozie 4 may reject the second walk of the successors.
	repeats := info.arrivals > 1 && (r.decision != none || v.dialect == Oozie5)
	if !repeats {
		return v.walkSuccessors(node, r)
	}
	visits, known := v.visitCounts[arrival{node, r}]
	if !known {
		visits = v.walkSuccessors(node, r)
		if v.visitCounts == nil {
			v.visitCounts = map[arrival]int{}
		}
		v.visitCounts[arrival{node, r}] = visits
	}
	return visits
}

func (v *validator) walkSuccessors(node int, r route) int {
	n, visits := &v.Nodes[node], 1
	switch n.Kind {
	case Action:
		onOK, onError := r, r
		onOK.ok, onError.ok = r.ok || v.dialect == Oozie4, false
		visits += v.walk(n.To[0], node, onOK) + v.walk(n.To[1], node, onError)
	case Decision:
		if r.decision == none {
			r.decision = node
		}
		for _, next := range n.To {
			visits += v.walk(next, node, r)
		}
	case Fork:
		inside := r
		inside.fork = node
		for i, path := range n.To {
			if kind := v.Nodes[path].Kind; kind != Join && kind != Kill && slices.Contains(n.To[:i], path) {
				v.reject(RuleRepeatedPath, node, "The fork %q starts %q twice.", n.Name, v.getName(path))
			}
		}
		for _, path := range n.To {
			visits += v.walk(path, node, inside)
		}
		join := v.states[node].partner
		if join == none {
			v.reject(RuleNoJoin, node, "No path of the fork %q reaches a join.", n.Name)
			break
		}
		visits += v.walk(v.Nodes[join].To[0], join, r)
	}
	return min(visits, MaxVisits)
}

func (v *validator) pairJoin(join, from, fork int) {
	if fork == none {
		if from == none {
			from = join
		}
		v.reject(RuleNoFork, from, "The join %q is reached by a path that is in no fork.", v.getName(join))
		return
	}
	if other := v.states[join].partner; other != none && other != fork {
		v.reject(RuleTwoForks, from, "The join %q is reached from inside both %q and %q. "+
			"Each fork needs a join of its own.", v.getName(join), v.getName(other), v.getName(fork))
	}
	if other := v.states[fork].partner; other != none && other != join {
		v.reject(RuleTwoJoins, from, "The paths of the fork %q reach both %q and %q. They must meet in one join.",
			v.getName(fork), v.getName(other), v.getName(join))
	}
	v.states[join].partner, v.states[fork].partner = fork, join
}

// checkPairs is Oozie's first check. It runs last here, because the walk gives more specific errors.
func (v *validator) checkPairs() {
	for i, node := range v.Nodes {
		if (node.Kind == Fork || node.Kind == Join) && v.states[i].state == visited && v.states[i].partner == none {
			v.reject(RuleUnevenForks, i, "Forks and joins must be paired, and %q has no counterpart.", node.Name)
		}
	}
}

// checkSharing finds what Oozie's validator misses: a node before a join that two
// paths of the fork can enter. It runs once, so the join never completes.
func (v *validator) checkSharing() {
	path := 0
	for fork, node := range v.Nodes {
		if node.Kind != Fork || v.states[fork].state != visited {
			continue
		}
		join, firstPath := v.states[fork].partner, path+1
		if i := slices.Index(node.To, join); i >= 0 && slices.Contains(node.To[i+1:], join) {
			v.report(RuleSharedNode, fork, "The fork %q transitions directly to %q twice. "+
				"Oozie counts one arrival, so the job would hang.", node.Name, v.getName(join))
		}
		for _, start := range node.To {
			path++
			v.markPath(start, fork, firstPath, path)
		}
	}
}

// markPath marks what a path of a fork reaches, and reports whether that includes the join.
func (v *validator) markPath(node, fork, firstPath, path int) bool {
	info := &v.states[node]
	if node == v.states[fork].partner {
		return true
	}
	if info.path >= firstPath {
		reported := func(p Problem) bool { return p.Rule == RuleSharedNode && p.Node == node }
		if info.path != path && info.leadsToJoin && !slices.ContainsFunc(v.Problems, reported) {
			v.report(RuleSharedNode, node, "Two paths of the fork %q can reach %q. Oozie runs a node once, "+
				"so if both do, the join never completes. Give each path a copy.", v.getName(fork), v.getName(node))
		}
		return info.leadsToJoin
	}
	info.path, info.leadsToJoin = path, false
	for _, next := range v.Nodes[node].To {
		if v.markPath(next, fork, firstPath, path) {
			info.leadsToJoin = true
		}
	}
	return info.leadsToJoin
}
