package action

import (
	"github.com/howdah-hcl/howdah/compiler/model"
)

// The XSD of the git action requires the addresses in the action, even with a <global>.

func normalizeGit(w *writer) {
	if !w.block.Has("resource_manager") {
		w.replaceValue("resource_manager", model.Value{Expr: model.ResourceManager})
	}
}

func writeGit(w *writer) {
	if !w.block.Has("name_node") {
		w.replaceValue("name_node", model.Value{Expr: model.NameNode})
	}
	w.addSetting("uri", w.requireNonEmpty("uri"))
	w.addLeaves("branch", w.requireNonEmpty("branch"))
	w.addSetting("key_path", w.buildFullURI(w.requireNonEmpty("key_path")))
	w.addSetting("destination", w.buildFullURI(w.requireNonEmpty("destination")))
}
