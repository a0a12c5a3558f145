package definition

import (
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Parse parses a document of any schema version. It does not validate it: a missing element or attribute results in a
// zero value. Text is trimmed, and comments and property descriptions in typed elements are discarded.
func Parse(data []byte) (Document, error) {
	root, err := xmltree.Parse(data)
	if err != nil {
		return nil, err
	}
	return FromElement(root)
}

// ParseAs is Parse for a document that must have the type T, such as *Coordinator.
func ParseAs[T Document](data []byte) (T, error) {
	document, err := Parse(data)
	typed, ok := document.(T)
	if err == nil && !ok {
		err = fmt.Errorf("unexpected root element <%s>", document.Element().Name)
	}
	return typed, err
}

// FromElement is Parse for a tree. The document shares its untyped subtrees with root.
func FromElement(root *xmltree.Element) (Document, error) {
	switch root.Local() {
	case "workflow-app":
		return parseWorkflow(root), nil
	case "coordinator-app":
		return parseCoordinator(root), nil
	case "bundle-app":
		return parseBundle(root), nil
	}
	return nil, fmt.Errorf("root element <%s> is not <workflow-app>, <coordinator-app> or <bundle-app>", root.Name)
}

func parseHeader(root *xmltree.Element) Header {
	header := Header{Comment: root.Comment, Namespace: root.Attr("xmlns"), Name: root.Attr("name")}
	if prefix, _, found := strings.Cut(root.Name, ":"); found {
		header.Namespace = root.Attr("xmlns:" + prefix)
	}
	for _, attr := range root.Attrs {
		if strings.HasPrefix(attr.Name, "xmlns:") {
			header.Prefixes = append(header.Prefixes, attr)
		}
	}
	header.Parameters = parseAll(root.Child("parameters"), "property", func(e *xmltree.Element) Parameter {
		return Parameter{e.ChildText("name"), parseOptional(e.Child("value")), e.ChildText("description")}
	})
	return header
}

// parseAll applies parse to the children of parent with the local name tag. parent may be nil.
func parseAll[T any](parent *xmltree.Element, tag string, parse func(*xmltree.Element) T) []T {
	var items []T
	for child := range parent.ChildrenNamed(tag) {
		items = append(items, parse(child))
	}
	return items
}

func parseLeaves(parent *xmltree.Element, tag string) []string {
	return parseAll(parent, tag, func(e *xmltree.Element) string { return e.Text })
}

func parseOptional(e *xmltree.Element) *string {
	if e == nil {
		return nil
	}
	return new(e.Text)
}

// ParseProperties returns the <property> children of parent, which may be nil.
func ParseProperties(parent *xmltree.Element) []Property {
	return parseAll(parent, "property", func(e *xmltree.Element) Property {
		return Property{e.ChildText("name"), e.ChildText("value")}
	})
}

func parseCall(e *xmltree.Element) Call {
	return Call{e.ChildText("app-path"), ParseProperties(e.Child("configuration"))}
}

func parseWorkflow(root *xmltree.Element) *Workflow {
	w := &Workflow{Header: parseHeader(root)}
	for _, e := range root.Children {
		switch e.Local() {
		case "parameters":
		case "global":
			w.Global = Global{
				ResourceManager: parseOptional(FindResourceManager(e)),
				NameNode:        parseOptional(e.Child("name-node")),
				Launcher:        e.Child("launcher"),
				JobXML:          parseLeaves(e, "job-xml"),
				Configuration:   ParseProperties(e.Child("configuration")),
			}
		case "credentials":
			w.Credentials = parseAll(e, "credential", func(e *xmltree.Element) Credential {
				return Credential{e.Attr("name"), e.Attr("type"), ParseProperties(e)}
			})
		case "start":
			w.Start = e.Attr("to")
		case "info":
			w.SLA = e
		default:
			if node := parseNode(e); node != nil {
				w.Nodes = append(w.Nodes, node)
			} else {
				w.Unknown = append(w.Unknown, e)
			}
		}
	}
	return w
}

// parseNode returns nil if e is not a node.
func parseNode(e *xmltree.Element) Node {
	name := e.Attr("name")
	switch e.Local() {
	case "action":
		return parseAction(e)
	case "decision":
		cases := parseAll(e.Child("switch"), "case", func(e *xmltree.Element) Case { return Case{e.Text, e.Attr("to")} })
		return &Decision{name, cases, e.Child("switch").Child("default").Attr("to")}
	case "fork":
		return &Fork{name, parseAll(e, "path", func(e *xmltree.Element) string { return e.Attr("start") })}
	case "join":
		return &Join{name, e.Attr("to")}
	case "kill":
		return &Kill{name, e.ChildText("message")}
	case "end":
		return &End{name}
	}
	return nil
}

func parseAction(e *xmltree.Element) *Action {
	action := &Action{
		Name: e.Attr("name"), Credentials: e.Attr("cred"),
		RetryMax: e.Attr("retry-max"), RetryInterval: e.Attr("retry-interval"), RetryPolicy: e.Attr("retry-policy"),
	}
	// A custom action's element can have any name, so the body is identified by its index.
	for i, child := range e.Children {
		switch tag := child.Local(); {
		case i == 0 && child.Attr("to") == "":
			action.Body = child
		case tag == "ok":
			action.OK = child.Attr("to")
		case tag == "error":
			action.Error = child.Attr("to")
		case action.Body == nil:
			action.Body = child
		default:
			action.SLA = child
		}
	}
	return action
}

func parseCoordinator(root *xmltree.Element) *Coordinator {
	c := &Coordinator{
		Header:    parseHeader(root),
		Frequency: root.Attr("frequency"), Start: root.Attr("start"), End: root.Attr("end"),
		Timezone: root.Attr("timezone"),
	}
	for _, e := range root.Children {
		switch e.Local() {
		case "parameters":
		case "controls":
			c.Controls = Controls{
				e.ChildText("timeout"), e.ChildText("concurrency"), e.ChildText("execution"), e.ChildText("throttle"),
			}
		case "datasets":
			c.Includes, c.Datasets = parseLeaves(e, "include"), parseAll(e, "dataset", parseDataset)
			c.UntypedDatasets = e.ChildrenExcept("include", "dataset")
		case "input-events":
			c.Inputs, c.UntypedInputs = parseAll(e, "data-in", parseEvent), e.ChildrenExcept("data-in")
		case "input-logic":
			c.InputLogic = e
		case "output-events":
			c.Outputs = parseAll(e, "data-out", parseEvent)
		case "action":
			c.Workflow, c.SLA = parseCall(e.Child("workflow")), e.Child("info")
		default:
			c.Unknown = append(c.Unknown, e)
		}
	}
	return c
}

func parseDataset(e *xmltree.Element) Dataset {
	return Dataset{
		Name: e.Attr("name"), Frequency: e.Attr("frequency"), InitialInstance: e.Attr("initial-instance"),
		Timezone: e.Attr("timezone"), URITemplate: e.ChildText("uri-template"),
		DoneFlag: parseOptional(e.Child("done-flag")),
	}
}

func parseEvent(e *xmltree.Element) DataEvent {
	return DataEvent{
		Name: e.Attr("name"), Dataset: e.Attr("dataset"), Instances: parseLeaves(e, "instance"),
		StartInstance: e.ChildText("start-instance"), EndInstance: e.ChildText("end-instance"),
		NoCleanup: e.Attr("nocleanup") == "true",
	}
}

func parseBundle(root *xmltree.Element) *Bundle {
	b := &Bundle{Header: parseHeader(root), KickOffTime: root.Child("controls").ChildText("kick-off-time")}
	b.Members = parseAll(root, "coordinator", func(e *xmltree.Element) Member {
		return Member{e.Attr("name"), e.Attr("critical"), e.Attr("enabled"), parseCall(e)}
	})
	b.Unknown = root.ChildrenExcept("parameters", "controls", "coordinator")
	return b
}
