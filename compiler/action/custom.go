package action

import (
	"encoding/xml"
	"errors"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func writeCustom(w *writer) {
	value := w.block.Value("xml")
	if !value.IsSet() {
		return
	}
	if _, isUnchecked := value.Expr.(el.Unchecked); isUnchecked {
		if root := ParseFragment(w.Collector, w.block, "xml"); root != nil {
			w.Node.Body, w.NeedsSchema05 = root, needsSchema05(root)
		}
		return
	}
	masked, unmask := el.Mask(value.Expr)
	root, err := xmltree.Parse([]byte(masked))
	if syntaxError, ok := errors.AsType[*xml.SyntaxError](err); ok {
		w.Errorf(value.Range, diag.InvalidXML, "Line %d of this text is not well-formed: %s.", syntaxError.Line,
			syntaxError.Msg)
		return
	} else if err != nil {
		w.Errorf(value.Range, diag.InvalidXML, "This text cannot be parsed: %s.", err)
		return
	}
	declaration := "xmlns"
	if prefix, _, found := strings.Cut(root.Name, ":"); found {
		declaration += ":" + prefix
	}
	if namespace := root.Attr(declaration); namespace == "" || strings.HasPrefix(namespace, "uri:oozie:workflow:") {
		w.Errorf(value.Range, diag.InvalidXML,
			`A custom action's element needs a namespace of its own, as in <%s %s="uri:example:action:0.1">.`,
			root.Name, declaration)
	}
	var printElement func(*xmltree.Element)
	printElement = func(element *xmltree.Element) {
		if element.Text != "" && len(element.Children) > 0 {
			w.Errorf(value.Range, diag.InvalidXML,
				"<%s> contains both text and elements, which Oozie would not preserve.", element.Name)
		}
		element.Comment, element.CDATA = "", false
		element.Text = w.printText(value.With(unmask(element.Text)))
		for i, attribute := range element.Attrs {
			element.Attrs[i].Value = w.printEscaped(value.With(unmask(attribute.Value)), el.Attribute)
		}
		for _, child := range element.Children {
			printElement(child)
		}
	}
	printElement(root)
	w.Node.Body = root
}

// needsSchema05 reports whether an element of the workflow schema uses what version 1.0 lacks.
func needsSchema05(element *xmltree.Element) bool {
	return element.Attr("xmlns") == "" &&
		(element.Name == "setrep" || element.Attr("skip-trash") != "" ||
			slices.ContainsFunc(element.Children, needsSchema05))
}
