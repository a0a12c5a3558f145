package action

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// writeCommon adds what is not particular to the type. Settings that the type does not take are absent from the block.
func (w *writer) writeCommon(workflowLibs []model.Value) {
	w.writeAddresses()
	w.writeFiles()
	w.setProperty(schema.CredentialProviderProperty, w.requireNonEmpty("credential_provider"))
	if w.Type.Launcher {
		w.writePrepare()
		w.writeLibraries(workflowLibs)
		w.writeLauncher()
		w.writeSharelib()
		w.setProperty(schema.JobQueueProperty, w.getQueue())
	}
	w.writeConfiguration()
}

// writeAddresses adds the action's own resource manager and name node.
func (w *writer) writeAddresses() {
	resourceManager := w.block.Value("resource_manager")
	if w.Type.RequiresResourceManager && !resourceManager.IsSet() {
		resourceManager = w.context.GetDefaultResourceManager()
	}
	w.addLeaves("resource-manager", resourceManager)
	nameNode := w.block.Value("name_node")
	if !w.Type.Launcher {
		// The server parses an fs action's name node as a path before the first operation.
		nameNode = w.addGuard(nameNode, model.NameNode)
	}
	w.addLeaves("name-node", nameNode)
}

var queueProperty = &el.Param{Key: schema.QueueProperty, ValueType: schema.ELString, Plain: true}

func (w *writer) getQueue() model.Value {
	queue := w.requireNonEmpty("queue")
	if w.action.QueueIsProperty {
		return queue.With(queueProperty)
	}
	return queue
}

func (w *writer) writePrepare() {
	var operations []*xmltree.Element
	for _, name := range []string{"delete", "mkdir"} {
		for _, path := range w.block.Nested("prepare").List(name) {
			w.checkHCatalogSharelib(path)
			operations = append(operations,
				xmltree.New(name).WithAttr("path", w.printEscaped(path.ClusterPath(w.Collector), el.Attribute)))
		}
	}
	w.Node.Body.Add(xmltree.Group("prepare", operations...))
}

// checkHCatalogSharelib warns if the launcher may lack the classes to open path. It does not add the sharelib, because
// an action's list replaces the one that the site may have configured.
func (w *writer) checkHCatalogSharelib(path model.Value) {
	if path.Scheme() == "hcat" && !w.block.Has("sharelib") {
		w.Warnf(path.Range, diag.MissingSetting,
			"For an hcat:// path the launcher needs the sharelib hcatalog, unless the site adds it to this action type. "+
				`Set sharelib = ["%s"].`, strings.Join(append(strings.Fields(w.Type.Sharelib), "hcatalog"), `", "`))
	}
}

// writeLauncher writes properties and not <launcher>, because they take expressions and exist for every type and
// version.
func (w *writer) writeLauncher() {
	separator := schema.GetLauncherEnvSeparator(w.context.Version())
	set := func(name string, value model.Value) {
		w.setProperty(schema.LauncherProperty(name, w.context.Version()), value)
	}
	launcher := w.block.Nested("launcher")
	if !launcher.Has("queue") {
		set("queue", w.getQueue())
	}
	set("java_opts", model.Join(w.launcherOptions, " "))
	if launcher == nil {
		return
	}
	launcher.IntAtLeast(w.Collector, "memory_mb", 1, 0)
	launcher.IntAtLeast(w.Collector, "vcores", 1, 0)
	for _, name := range []string{"queue", "memory_mb", "vcores", "view_acl", "modify_acl"} {
		set(name, launcher.Value(name))
	}
	for _, entry := range launcher.Map("env") {
		w.context.Restrict(entry.Value,
			forbidCharacters(separator+"=", "Oozie splits the launcher's environment at that character"))
	}
	set("env", model.Join(w.listPairs(launcher, "env"), separator))
}

func (w *writer) writeSharelib() {
	names := w.block.List("sharelib")
	w.setProperty(schema.SharelibPropertyPrefix+w.Type.Element, model.Join(names, ","))
	for _, name := range names {
		if text := name.String(); text != "" {
			w.Sharelibs = append(w.Sharelibs, strings.Split(text, ",")...)
		}
	}
	if len(names) == 0 && w.Type.Sharelib != "" {
		w.Sharelibs = []string{w.Type.Sharelib}
	}
	w.UsesSharelib = len(names) > 0 || w.Type.Sharelib != ""
	w.Sharelibs = append(w.Sharelibs, "oozie")
}
