package action

import (
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
)

func writeDistCp(w *writer) {
	w.addLeaves("java-opts", model.Join(w.block.List("java_opts"), " "))
	if len(w.block.List("args")) < 2 && w.action.HasValid("args") {
		w.Errorf(w.block.RangeOf("args"), diag.InvalidValue,
			"DistCp needs at least a source and a destination, each as an element of its own.")
	}
	w.addSetting("args", w.block.List("args")...)
}
