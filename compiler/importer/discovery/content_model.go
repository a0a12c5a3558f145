package discovery

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// violation is a reason for which Oozie rejects a document, and the element that causes it.
type violation struct {
	element *xmltree.Element
	message string
}

func newViolation(element *xmltree.Element, format string, args ...any) *violation {
	return &violation{element, fmt.Sprintf(format, args...)}
}

// term is one term of a content model; see grammar.
type term struct {
	names                []string
	valueType            string
	optional, repeatable bool
}

// contentModel is what one element may contain.
type contentModel struct {
	attributes, children []term
	// text is nil if the element cannot contain text.
	text *term
}

func parseContentModel(source string) contentModel {
	var model contentModel
	for field := range strings.FieldsSeq(source) {
		indicator := field[len(field)-1]
		t := term{optional: indicator == '?' || indicator == '*', repeatable: indicator == '*' || indicator == '+'}
		names, valueType, _ := strings.Cut(strings.Trim(field, "@?*+"), ":")
		t.names, t.valueType = strings.Split(names, "|"), valueType
		switch {
		case field[0] == '@':
			model.attributes = append(model.attributes, t)
		case names == "#text":
			model.text = &t
		default:
			model.children = append(model.children, t)
		}
	}
	return model
}

// valueTypes maps each type that restricts a value to its predicate and description.
var valueTypes = map[string]literalFormat{
	"nodeName":   {regexp.MustCompile(`^[a-zA-Z_][\w-]*$`).MatchString, "a letter or _, then letters, digits, - and _"},
	"identifier": {regexp.MustCompile(`^[a-zA-Z][\w-]*$`).MatchString, "a letter, then letters, digits, - and _"},
	"boolean":    {regexp.MustCompile(`^ *(true|false|0|1) *$`).MatchString, "true or false"},
	"short": {func(value string) bool {
		_, err := strconv.ParseInt(strings.TrimSpace(value), 10, 16)
		return err == nil
	}, "a 16-bit integer"},
	"unsignedInt": {func(value string) bool {
		_, err := strconv.ParseUint(strings.TrimPrefix(value, "+"), 10, 32)
		return err == nil
	}, "an unsigned 32-bit integer"},
}

func (t term) checkValue(e *xmltree.Element, subject, value string) *violation {
	if valueType, restricted := valueTypes[t.valueType]; restricted && !valueType.accepts(value) {
		return newViolation(e, "%s is %.80q, but must be %s", subject, value, valueType.description)
	}
	return nil
}

// getOwnNamespace returns the namespace of an element, and false if it is the namespace of its parent.
func getOwnNamespace(e *xmltree.Element) (string, bool) {
	return e.Attr("xmlns"), HasAttribute(e, "xmlns")
}

func (t term) matches(e *xmltree.Element) bool {
	namespace, foreign := getOwnNamespace(e)
	switch {
	case !foreign:
		return slices.Contains(t.names, e.Name)
	case strings.HasPrefix(namespace, "uri:oozie:sla:"):
		return t.names[0] == "#sla" || t.names[0] == "#sla-0.1" && namespace == "uri:oozie:sla:0.1"
	}
	return namespace != "" && slices.Contains(t.names, "#other")
}

var wildcardDescriptions = strings.NewReplacer(
	"<#other>", "an action in its own namespace", "<#sla>", "<sla:info>", "<#sla-0.1>",
	"<sla:info> of uri:oozie:sla:0.1")

func formatElementNames(names []string) string {
	return wildcardDescriptions.Replace("<" + strings.Join(names, "> or <") + ">")
}

// checkChildren matches the children of e in order, and returns how many matched before any violation.
func (m contentModel) checkChildren(e *xmltree.Element) (matchCount int, _ *violation) {
	var missing []string
	for _, t := range m.children {
		start := matchCount
		for matchCount < len(e.Children) && t.matches(e.Children[matchCount]) && (t.repeatable || matchCount == start) {
			matchCount++
		}
		if matchCount == start && !t.optional {
			missing = t.names
			break
		}
	}
	if matchCount == len(e.Children) {
		if missing != nil {
			return matchCount, newViolation(e, "<%s> has no %s", e.Name, formatElementNames(missing))
		}
		return matchCount, nil
	}
	child := e.Children[matchCount]
	subject := "<" + child.Name + ">"
	if namespace, foreign := getOwnNamespace(child); foreign {
		subject += fmt.Sprintf(" of namespace %q", namespace)
	}
	message := fmt.Sprintf("<%s> has an unknown %s", e.Name, subject)
	if slices.ContainsFunc(m.children, func(t term) bool { return t.matches(child) }) {
		message = fmt.Sprintf("<%s> has %s out of order, repeated or with an element that excludes it", e.Name, subject)
	}
	if missing != nil {
		message += ", and no " + formatElementNames(missing) + " before it"
	}
	return matchCount, &violation{child, message}
}

func (m contentModel) checkAttributesAndText(e *xmltree.Element) *violation {
	for _, attr := range e.Attrs {
		if attr.Name == "xmlns" || strings.HasPrefix(attr.Name, "xmlns:") {
			continue
		}
		index := slices.IndexFunc(m.attributes, func(t term) bool { return t.names[0] == attr.Name })
		if index < 0 {
			return newViolation(e, "<%s> has an unknown attribute %s", e.Name, attr.Name)
		}
		if v := m.attributes[index].checkValue(e, fmt.Sprintf("%s of <%s>", attr.Name, e.Name), attr.Value); v != nil {
			return v
		}
	}
	for _, t := range m.attributes {
		if !t.optional && !HasAttribute(e, t.names[0]) {
			return newViolation(e, "<%s> has no attribute %s", e.Name, t.names[0])
		}
	}
	if m.text != nil {
		return m.text.checkValue(e, "<"+e.Name+">", e.Text)
	}
	if e.Text != "" {
		return newViolation(e, "<%s> cannot contain text", e.Name)
	}
	return nil
}

// validateElement returns the first violation of Oozie's schemas in e. Elements of a site's own namespaces are not
// validated. parentName is "" for the first element of a namespace.
func validateElement(e *xmltree.Element, namespace, parentName string) *violation {
	if own, foreign := getOwnNamespace(e); foreign {
		namespace, parentName = own, ""
	}
	g, known := grammars[namespace]
	name, _, _ := strings.Cut(strings.TrimPrefix(namespace, "uri:oozie:"), ":")
	switch {
	case !known && schemaVersions[name] != nil:
		return newViolation(e, "there is no schema %s; its versions are %s", namespace,
			strings.Join(schemaVersions[name], ", "))
	case !known:
		return nil
	case parentName == "" && (g[e.Name] == nil || strings.HasSuffix(name, "-action") && name != e.Name+"-action"):
		return newViolation(e, "the schema %s has no <%s>", namespace, e.Name)
	}
	sources := g[parentName+"/"+e.Name]
	if sources == nil {
		sources = g[e.Name]
	}
	if sources == nil {
		sources = []string{"#text"}
	}
	// Of several alternatives, the one that matches most children gives the most precise message.
	var model contentModel
	var childViolation *violation
	bestCount, canHaveContent := -1, false
	for _, source := range sources {
		candidate := parseContentModel(source)
		canHaveContent = canHaveContent || candidate.text != nil || candidate.children != nil
		count, v := candidate.checkChildren(e)
		if count > bestCount || v == nil {
			model, childViolation, bestCount = candidate, v, count
		}
	}
	v := model.checkAttributesAndText(e)
	if v == nil {
		v = childViolation
	}
	if v == nil && e.WhitespaceOnly && !canHaveContent {
		v = newViolation(e, "<%s> must be empty, without white space", e.Name)
	}
	if v != nil {
		v.message = "in schema " + namespace + ", " + v.message
		return v
	}
	for _, child := range e.Children {
		if v := validateElement(child, namespace, e.Name); v != nil {
			return v
		}
	}
	return nil
}
