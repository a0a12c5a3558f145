package flow

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"

	"github.com/howdah-hcl/howdah/schema/el"
)

// job simulates Oozie's engine: execution paths, fork counters, one run for each node.
type job struct {
	graph         Graph
	fails, skips  map[*Step]bool
	waiting       []token
	forkCounts    map[string]int
	transitions   map[string]string
	errorMessages map[string]string
	lastError     string
	entered       map[int]bool
	// clock counts events; started and ended contain its value for each step that ran.
	clock          int
	started, ended map[*Step]int
	// onStart is called as each step starts.
	onStart func(*Step)
	status  string
}

type token struct {
	node int
	path string
}

func newJob(graph Graph, fails, skips map[*Step]bool) *job {
	return &job{
		graph: graph, fails: fails, skips: skips, forkCounts: map[string]int{}, transitions: map[string]string{},
		errorMessages: map[string]string{}, entered: map[int]bool{}, started: map[*Step]int{}, ended: map[*Step]int{},
		onStart: func(*Step) {},
	}
}

// run finishes running nodes in a random order, and returns the job's status.
func (j *job) run(r *rand.Rand) string {
	j.enter(token{j.graph.Start, "/"})
	for j.status == "" && len(j.waiting) > 0 {
		i := r.IntN(len(j.waiting))
		next := j.waiting[i]
		j.waiting = slices.Delete(j.waiting, i, i+1)
		j.leave(next)
	}
	switch {
	case j.status == "":
		return "HUNG"
	case len(j.waiting) > 0:
		return "ENDED EARLY"
	}
	return j.status
}

func (j *job) enter(t token) {
	node := j.graph.Nodes[t.node]
	if node.Kind == Join {
		t.path = path.Dir(t.path)
		j.forkCounts[t.path]--
		if j.forkCounts[t.path] > 0 {
			return
		}
	}
	if j.entered[t.node] {
		j.status = "ENTERED TWICE: " + node.Name
	}
	j.entered[t.node] = true
	if isStepNode(node) {
		j.clock++
		j.started[node.Step] = j.clock
		j.onStart(node.Step)
	}
	j.waiting = append(j.waiting, t)
}

func (j *job) leave(t token) {
	node, first := j.graph.Nodes[t.node], true
	switch {
	case node.Kind == Kill:
		j.status = "KILLED"
		return
	case node.Kind == End:
		j.status = "SUCCEEDED"
		return
	case node.Kind == Fork:
		j.forkCounts[t.path], j.transitions[node.Name] = len(node.To), "*"
		for _, to := range slices.Compact(slices.Sorted(slices.Values(node.To))) {
			j.enter(token{to, path.Join(t.path, j.graph.Nodes[to].Name)})
		}
		return
	case isStepNode(node):
		j.clock++
		j.ended[node.Step], first = j.clock, !j.fails[node.Step]
		if !first && node.Kind == Action {
			j.lastError, j.errorMessages[node.Name] = node.Name, "error in "+node.Name
		}
	case node.Test == WhenTest:
		first = !j.skips[node.Step]
	case node.Test == AnyVisited:
		first = j.evaluate(VisitedAny(node.MarkerNodes)) == el.Bool(true)
	case node.Kind == Decision:
		first = false
	}
	next := node.To[len(node.To)-1]
	if first {
		next = node.To[0]
	}
	j.transitions[node.Name] = j.graph.Nodes[next].Name
	j.enter(token{next, t.path})
}

// evaluate evaluates an expression in the job's current state.
func (j *job) evaluate(e el.Expr) el.Value {
	lookup := func(values map[string]string, key el.Value) (el.Value, error) {
		if value, found := values[key.ToString()]; found {
			return el.Text(value), nil
		}
		return el.Null{}, nil
	}
	value, err := el.Environment{Call: func(name string, args []el.Value) (el.Value, error) {
		switch name {
		case "wf:transition":
			return lookup(j.transitions, args[0])
		case "wf:errorMessage":
			return lookup(j.errorMessages, args[0])
		case "wf:lastErrorNode":
			return el.Text(j.lastError), nil
		case "firstNotNull":
			if args[0] != (el.Null{}) {
				return args[0], nil
			}
			return args[1], nil
		}
		return nil, fmt.Errorf("unexpected function %s", name)
	}}.Evaluate(e)
	if err != nil {
		panic(err)
	}
	return value
}

func (j *job) evaluateString(e el.Expr) string { return j.evaluate(e).ToString() }

// serverWalk is Oozie's validator as the server runs it, route by route, for comparison with ours.
type serverWalk struct {
	graph     Graph
	dialect   Dialect
	decisions map[int]int
	forkOf    map[int]int
	visits    int
	rejected  bool
}

func runServerValidator(g Graph, dialect Dialect) (accepted bool, visits int) {
	w := serverWalk{graph: g, dialect: dialect, decisions: map[int]int{}, forkOf: map[int]int{}}
	reached, balance := map[int]bool{}, 0
	for queue := []int{g.Start}; len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !reached[node] {
			reached[node], queue = true, append(queue, g.Nodes[node].To...)
			balance += map[NodeKind]int{Fork: 1, Join: -1}[g.Nodes[node].Kind]
		}
	}
	w.walk(g.Start, -1, -1, true)
	return balance == 0 && !w.rejected, w.visits
}

func (w *serverWalk) walk(at, fork, decision int, ok bool) {
	if w.rejected {
		return
	}
	w.visits++
	node := w.graph.Nodes[at]
	if ok && node.Kind != Kill && node.Kind != Join && node.Kind != End {
		if earlier, seen := w.decisions[at]; seen && (earlier != decision || decision < 0) {
			w.rejected = true
		}
		w.decisions[at] = decision
	}
	switch node.Kind {
	case End:
		w.rejected = w.rejected || fork >= 0
	case Join:
		if earlier, seen := w.forkOf[at]; fork < 0 || seen && earlier != fork {
			w.rejected = true
		}
		w.forkOf[at] = fork
	case Action:
		w.walk(node.To[0], fork, decision, ok || w.dialect == Oozie4)
		w.walk(node.To[1], fork, decision, false)
	case Decision:
		if decision < 0 {
			decision = at
		}
		for _, to := range node.To {
			w.walk(to, fork, decision, ok)
		}
	case Fork:
		for i, to := range node.To {
			kind := w.graph.Nodes[to].Kind
			w.rejected = w.rejected || kind != Join && kind != Kill && slices.Index(node.To, to) != i
			w.walk(to, at, decision, ok)
		}
		var joins []int
		for join, owner := range w.forkOf {
			if owner == at {
				joins = append(joins, join)
			}
		}
		w.rejected = w.rejected || len(joins) != 1
		if !w.rejected {
			w.walk(w.graph.Nodes[joins[0]].To[0], fork, decision, ok)
		}
	}
}
