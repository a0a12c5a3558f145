package equivalence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// serverActions run in the Oozie server, and inherit none of the <global> settings that are compared per action.
var serverActions = []string{"fs", "email", "ssh", "sub-workflow"}

func (f *factSet) addAction(subject string, node *xmltree.Element) {
	body := node.Children[0]
	f.addAttributes(subject, node, "cred")
	if names := node.Attr("cred"); names != "" {
		f.addCredentials(subject, node, names)
	}
	f.addChildren(subject, node, node.Children[1:])
	namespace := builtinActionPattern.ReplaceAllString(body.Attr("xmlns"), "$1")
	if body.Name == "ssh" && namespace == "" {
		// Workflow schema 0.1 defines <ssh> in its own namespace.
		namespace = "uri:oozie:ssh-action"
	}
	f.set(subject+" type", strings.TrimSpace(body.Name+" "+namespace), body, "")
	f.addAttributes(subject, body, "xmlns")
	var global *xmltree.Element
	if !slices.Contains(serverActions, body.Name) {
		global = f.root.Child("global")
	}
	f.addSettings(subject, body, global)
}

// addCredentials adds the credential for each of names. Oozie does not trim a name.
func (f *factSet) addCredentials(subject string, node *xmltree.Element, names string) {
	for i, name := range slices.Compact(strings.Split(names, ",")) {
		subject := fmt.Sprintf("%s credential %d", subject, i+1)
		f.set(subject, "the undeclared "+name, node, "cred")
		for _, credential := range discovery.FindAll(f.root, "credentials", "credential") {
			if credential.Attr("name") == name {
				f.set(subject, credential.Attr("type"), credential, "type")
				f.addProperties(subject, discovery.FindAll(credential, "property"))
			}
		}
	}
}

var launcherProperties = map[string]string{
	"memory.mb": "memory.mb", "vcores": "vcores", "java-opts": "javaopts", "env": "env", "queue": "queue",
	"sharelib": "sharelib", "view-acl": "view.acl", "modify-acl": "modify.acl",
}

// addSettings adds the settings that e inherits from global, then its own, which replace them. e is an action's
// type element or <global>.
func (f *factSet) addSettings(subject string, e, global *xmltree.Element) {
	configuration := subject + " configuration"
	addLauncher := func(owner *xmltree.Element) {
		for _, block := range discovery.FindAll(owner, "launcher") {
			for _, setting := range block.Children {
				f.set(configuration+" oozie.launcher."+launcherProperties[setting.Name], normalizeText(setting.Text),
					setting, "")
			}
		}
	}
	for _, name := range []string{"job-tracker", "resource-manager", "name-node"} {
		f.addChildren(subject, e, discovery.FindAll(global, name))
	}
	f.addProperties(configuration, discovery.FindAll(global, "configuration", "property"))
	addLauncher(global)
	addLauncher(e)
	if e.Name == "global" {
		// Only in <global> does <launcher> override the configuration.
		defer addLauncher(e)
	}
	f.addChildren(subject, e, e.ChildrenExcept("launcher"))
	if len(e.Children) == 0 && e.Text != "" {
		f.set(subject+" text", f.normalizeElementText(e), e, "")
	}
}
