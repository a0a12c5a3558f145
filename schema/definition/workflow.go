package definition

import (
	"cmp"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// The namespaces of the workflow schemas that the compiler emits.
const (
	WorkflowNamespace05 = "uri:oozie:workflow:0.5"
	WorkflowNamespace10 = "uri:oozie:workflow:1.0"
)

// Workflow is a <workflow-app>.
type Workflow struct {
	Header
	Global      Global
	Credentials []Credential
	// Start is the name of the first node.
	Start string
	// Nodes are in document order.
	Nodes []Node
	SLA   *xmltree.Element
}

// Global contains the defaults of a workflow's actions.
type Global struct {
	// ResourceManager is <job-tracker> before schema 1.0.
	ResourceManager, NameNode *string
	Launcher                  *xmltree.Element
	JobXML                    []string
	Configuration             []Property
}

// Credential is a token that actions can request by Name.
type Credential struct {
	Name, Type string
	Properties []Property
}

// Node is an *Action, *Decision, *Fork, *Join, *Kill or *End.
type Node interface {
	NodeName() string
	// Successors returns the names of the nodes that it can transition to: an action's ok and error, a decision's
	// cases and then its default, or a fork's paths.
	Successors() []string
	buildElement() *xmltree.Element
}

// Action is an <action>.
type Action struct {
	Name string
	// Credentials is a comma-separated list of names.
	Credentials                          string
	RetryMax, RetryInterval, RetryPolicy string
	// Body is the element of the action's type, such as <shell>.
	Body      *xmltree.Element
	OK, Error string
	SLA       *xmltree.Element
}

// Type returns the local name of the body, such as "shell", or "" if the action has no body.
func (n *Action) Type() string {
	if n.Body == nil {
		return ""
	}
	return n.Body.Local()
}

// Configuration returns the properties of the body's <configuration>.
func (n *Action) Configuration() []Property { return ParseProperties(n.Body.Child("configuration")) }

// Decision is a <decision>.
type Decision struct {
	Name    string
	Cases   []Case
	Default string
}

// Case transitions to the node To if Condition is true.
type Case struct{ Condition, To string }

// Fork is a <fork>.
type Fork struct {
	Name  string
	Paths []string
}

// Join is a <join>.
type Join struct{ Name, To string }

// Kill is a <kill>.
type Kill struct{ Name, Message string }

// End is the <end>.
type End struct{ Name string }

func (n *Action) NodeName() string   { return n.Name }
func (n *Decision) NodeName() string { return n.Name }
func (n *Fork) NodeName() string     { return n.Name }
func (n *Join) NodeName() string     { return n.Name }
func (n *Kill) NodeName() string     { return n.Name }
func (n *End) NodeName() string      { return n.Name }

func (n *Action) Successors() []string { return []string{n.OK, n.Error} }
func (n *Fork) Successors() []string   { return n.Paths }
func (n *Join) Successors() []string   { return []string{n.To} }
func (*Kill) Successors() []string     { return nil }
func (*End) Successors() []string      { return nil }

func (n *Decision) Successors() []string {
	successors := make([]string, 0, len(n.Cases)+1)
	for _, c := range n.Cases {
		successors = append(successors, c.To)
	}
	return append(successors, n.Default)
}

// FindResourceManager returns the resource manager's element in an action's body or a <global>, or nil.
func FindResourceManager(parent *xmltree.Element) *xmltree.Element {
	return cmp.Or(parent.Child("resource-manager"), parent.Child("job-tracker"))
}

// ResourceManagerTag returns the name that a workflow schema has for the resource manager's element.
func ResourceManagerTag(namespace string) string {
	if namespace == WorkflowNamespace10 {
		return "resource-manager"
	}
	return "job-tracker"
}

// Element implements Document.
func (w *Workflow) Element() *xmltree.Element {
	global := xmltree.New("global",
		buildOptional(ResourceManagerTag(w.Namespace), w.Global.ResourceManager),
		buildOptional("name-node", w.Global.NameNode), w.Global.Launcher).
		Add(buildLeaves("job-xml", w.Global.JobXML)...).Add(BuildConfiguration(w.Global.Configuration))
	return w.finishRoot(w.buildRoot("workflow-app").
		Add(xmltree.Group("global", global.Children...)).
		Add(xmltree.Group("credentials", buildAll(w.Credentials, Credential.buildElement)...)).
		Add(buildTransition("start", w.Start)).
		Add(buildAll(w.Nodes, Node.buildElement)...).
		Add(w.SLA))
}

func buildTransition(tag, to string) *xmltree.Element { return xmltree.New(tag).WithAttr("to", to) }

func (c Credential) buildElement() *xmltree.Element {
	return xmltree.New("credential", buildAll(c.Properties, Property.buildElement)...).WithAttr("name", c.Name).
		WithAttr("type", c.Type)
}

func (n *Action) buildElement() *xmltree.Element {
	return xmltree.New("action", n.Body, buildTransition("ok", n.OK), buildTransition("error", n.Error), n.SLA).
		WithAttr("name", n.Name).WithAttr("cred", n.Credentials).
		WithAttr("retry-max", n.RetryMax).WithAttr("retry-interval", n.RetryInterval).
		WithAttr("retry-policy", n.RetryPolicy)
}

func (n *Decision) buildElement() *xmltree.Element {
	cases := buildAll(n.Cases, func(c Case) *xmltree.Element {
		return xmltree.Leaf("case", c.Condition).WithAttr("to", c.To)
	})
	return xmltree.New("decision", xmltree.New("switch", cases...).Add(buildTransition("default", n.Default))).
		WithAttr("name", n.Name)
}

func (n *Fork) buildElement() *xmltree.Element {
	paths := buildAll(n.Paths, func(start string) *xmltree.Element {
		return xmltree.New("path").WithAttr("start", start)
	})
	return xmltree.New("fork", paths...).WithAttr("name", n.Name)
}

func (n *Join) buildElement() *xmltree.Element {
	return xmltree.New("join").WithAttr("name", n.Name).WithAttr("to", n.To)
}

func (n *Kill) buildElement() *xmltree.Element {
	return xmltree.New("kill", xmltree.Leaf("message", n.Message)).WithAttr("name", n.Name)
}

func (n *End) buildElement() *xmltree.Element { return xmltree.New("end").WithAttr("name", n.Name) }
