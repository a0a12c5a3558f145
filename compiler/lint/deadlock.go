package lint

import (
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
)

// checkForkDeadlocks finds the forks that can deadlock the server, in a graph to which the compiler adds no nodes.
func checkForkDeadlocks(p pass, w *model.Workflow) {
	if p.target.Server.HasSafeForks || !w.HasExplicitTransitions && !p.app.Block.Verbatim {
		return
	}
	remedy := "Remove verbatim"
	if w.HasExplicitTransitions {
		remedy = "Put a decision before the fork, and an empty fs step before each decision that starts a branch"
	}
	for _, deadlock := range flow.FindDeadlocks(w.Graph) {
		fork, first := w.Graph.Nodes[deadlock.Fork], w.Graph.Nodes[deadlock.FirstNode]
		source := p.app.Block.Range
		if fork.Step != nil {
			source = w.StepOf(fork.Step).Range
		} else if first.Step != nil {
			source = w.StepOf(first.Step).Range
		}
		p.Warnf(source, diag.ForkDeadlock,
			"The fork %q follows a node of type %s, and its branch %q starts with one of type %s. A few jobs that "+
				"reach such forks at once deadlock an Oozie server with default settings, for all its users. %s; or "+
				"if the site is not affected, declare that in the target: server { safe_forks = true }.",
			fork.Name, deadlock.BlockingType, first.Name, deadlock.NeededType, remedy)
	}
}
