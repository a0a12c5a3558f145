package action

import (
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
)

// normalizeSqoop turns command into args, since Oozie splits a <command> at every space, even inside quotes.
func normalizeSqoop(w *writer) {
	args, err := w.block.SqoopArgs()
	w.reportSplitError(w.block.RangeOf("command"), err)
	for _, name := range []string{"command", "args"} {
		if len(args) == 0 && w.block.HasValid(name) {
			w.Errorf(w.block.RangeOf(name), diag.EmptyValue, "Sqoop needs a tool to run, such as import.")
		}
	}
	w.replaceValue("command", model.Value{})
	w.replaceList("args", args)
}

func writeSqoop(w *writer) {
	w.action.RequireExactlyOne(w.Collector, "command", "args")
	w.addLeaves("command", w.block.Value("command"))
	w.addSetting("args", w.block.List("args")...)
}
