package outline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// ContentDirExpression is the regular expression of a directory that stores content by digest.
const ContentDirExpression = `\b` + release.ContentDir + `/[0-9a-f]{20}`

// The patterns match deployment paths in static text.
var (
	// contentDirPattern matches a directory that stores content by digest.
	contentDirPattern = regexp.MustCompile(ContentDirExpression + `\b`)
	// relativePrefixPattern and absolutePrefixPattern match what precedes the name of a file in such a directory.
	relativePrefixPattern = regexp.MustCompile(`(?:\.\./)*` + ContentDirExpression + "/")
	absolutePrefixPattern = regexp.MustCompile(`^/[^,\s]*?` + ContentDirExpression + "/")
)

// Display returns the value for display: without digests or escaping, and with list elements joined by commas.
func (s Setting) Display() string {
	if s.Key == pathGuardKey {
		return strings.Join(pathguard.ListCheckedNames(s.Exact), ", ")
	}
	var elements []string
	for element := range strings.SplitSeq(s.Exact, elementSeparator) {
		tree := el.Replace(parseOrText(element), func(e el.Expr) el.Expr {
			return simplifyGenerated(replaceFailureExpressions(e))
		})
		elements = append(elements, formatTemplate(el.Replace(removeNameNode(tree), func(e el.Expr) el.Expr {
			return replaceInText(replaceInText(e, relativePrefixPattern, ""), contentDirPattern, "lib/…")
		})))
	}
	return strings.Join(elements, ", ")
}

// Canonical returns the value for comparison. It omits only what follows from other changes: the digests of files,
// and the list of steps that failure.step and failure.message test.
func (s Setting) Canonical() string {
	var elements []string
	for element := range strings.SplitSeq(s.Exact, elementSeparator) {
		tree := el.Replace(parseOrText(element), func(e el.Expr) el.Expr {
			return replaceFailureExpressions(replaceInText(e, contentDirPattern, "lib/…"))
		})
		var parts []string
		for _, part := range el.Parts(tree) {
			parts = append(parts, el.FormatSource(part))
		}
		elements = append(elements, strings.Join(parts, " "))
	}
	return quoteElements(elements)
}

// Quoted returns the whole value, with each list element in quotes.
func (s Setting) Quoted() string { return quoteElements(strings.Split(s.Exact, elementSeparator)) }

// ContentDirs lists the digest directories that the value references.
func (s Setting) ContentDirs() []string {
	// The pattern has no literal prefix, so it is slow to reject a value.
	if !strings.Contains(s.Exact, "lib/") {
		return nil
	}
	return contentDirPattern.FindAllString(s.Exact, -1)
}

func quoteElements(elements []string) string {
	for i, element := range elements {
		elements[i] = strconv.Quote(element)
	}
	return strings.Join(elements, ", ")
}

// parseOrText parses text as an EL template. If text has a syntax error, all of it is static text.
func parseOrText(text string) el.Expr {
	tree, err := el.Parse(text)
	if err != nil {
		return el.Text(text)
	}
	return tree
}

// isReferenceTo reports whether text consists only of a reference to the job property.
func isReferenceTo(property, text string) bool { return parseOrText(text) == el.Var(property) }

// replaceInText replaces the matches of pattern in e if e is static text.
func replaceInText(e el.Expr, pattern *regexp.Regexp, replacement string) el.Expr {
	if text, isText := e.(el.Text); isText {
		return el.Text(pattern.ReplaceAllString(string(text), replacement))
	}
	return e
}

// removeNameNode removes the name node from each absolute path in template, and the directory from those of content.
func removeNameNode(template el.Expr) el.Expr {
	var parts []el.Expr
	for _, part := range el.Parts(template) {
		text, _ := part.(el.Text)
		last := len(parts) - 1
		if last >= 0 && parts[last] == el.Var(schema.NameNodeProperty) && strings.HasPrefix(string(text), "/") {
			parts, part = parts[:last], replaceInText(part, absolutePrefixPattern, "")
		}
		parts = append(parts, part)
	}
	return el.Concat(parts...)
}

// formatTemplate returns the static parts of template as text, and the others in ${...}.
func formatTemplate(template el.Expr) string {
	var formatted strings.Builder
	for _, part := range el.Parts(template) {
		static, known := el.StaticText(part)
		if !known {
			static = "${" + el.FormatSource(part) + "}"
		}
		formatted.WriteString(static)
	}
	return formatted.String()
}

const (
	failedStep     = el.Var("failure.step")
	failureMessage = el.Var("failure.message")
)

// replaceFailureExpressions replaces the expressions that the compiler generates for failure.step and failure.message
// with those names.
// The children of e have been replaced already.
func replaceFailureExpressions(e el.Expr) el.Expr {
	switch e := e.(type) {
	case *el.Call:
		switch {
		case e.Name == "wf:lastErrorNode":
			return failedStep
		case e.Name == "wf:errorMessage" && len(e.Args) == 1 && e.Args[0] == failedStep:
			return failureMessage
		case e.Name == "firstNotNull" && len(e.Args) == 2 &&
			(e.Args[0] == failedStep || e.Args[0] == failureMessage) && e.Args[1] == e.Args[0]:
			return e.Args[0]
		}
	case *el.Cond:
		step, isTest := matchTransitionTest(e.If)
		if isTest && e.Then == step && (e.Else == failedStep || e.Else == el.Text("") || e.Else == el.Null{}) {
			return failedStep
		}
		if isTest && (e.Else == el.Null{}) {
			return failureMessage // recordFailureMessages keeps e.Then.
		}
	}
	return e
}

// matchTransitionTest returns the step in a condition that flow.TookTransition has built.
func matchTransitionTest(condition el.Expr) (step el.Text, isTest bool) {
	if test, isBinary := condition.(*el.Binary); isBinary && test.Op == el.Eq {
		return matchNodeCall(test.X, "wf:transition")
	}
	return "", false
}

// matchNodeCall returns the argument of e if e calls function with one static node name.
func matchNodeCall(e el.Expr, function string) (name el.Text, isMatch bool) {
	if call, isCall := e.(*el.Call); isCall && call.Name == function && len(call.Args) == 1 {
		name, isMatch = call.Args[0].(el.Text)
	}
	return name, isMatch
}

// listTestedNodes returns the nodes whose transition the EL in text reads.
func listTestedNodes(text string) (names []string) {
	el.Walk(parseOrText(text), func(e el.Expr) {
		if name, isMatch := matchNodeCall(e, "wf:transition"); isMatch {
			names = append(names, string(name))
		}
	})
	return names
}

// IsGeneratedKill reports whether p is a kill node with the message that the compiler derives from the steps.
func (p *Part) IsGeneratedKill() bool {
	if p.Kind != Kill {
		return false
	}
	parts := el.Parts(el.Replace(parseOrText(p.Settings[0].Exact), func(e el.Expr) el.Expr {
		return simplifyGenerated(replaceFailureExpressions(e))
	}))
	if len(parts) < 2 {
		return false
	}
	prefix, message := el.Concat(parts[:len(parts)-1]...), parts[len(parts)-1]
	const separator = " failed: "
	text, _ := el.StaticText(prefix)
	step, hasSeparator := strings.CutSuffix(text, separator)
	namesStep := hasSeparator && !strings.Contains(step, " ") ||
		el.Equal(prefix, el.Concat(failedStep, el.Text(separator)))
	_, isErrorMessage := matchNodeCall(message, "wf:errorMessage")
	return namesStep && (isErrorMessage || message == failureMessage)
}

// FailureMessage is the noun of a node's own message, which the document contains only inside failure.message.
const FailureMessage = "message"

// recordFailureMessages makes each message that replaceFailureExpressions omits a setting of its node.
func (o *Outline) recordFailureMessages() {
	record := func(e el.Expr) el.Expr {
		replacement := replaceFailureExpressions(e)
		if conditional, isCond := e.(*el.Cond); isCond && replacement == failureMessage {
			name, _ := matchTransitionTest(conditional.If)
			if part := o.Node(string(name)); part != nil {
				part.setSetting(Key{Noun: FailureMessage}, el.Display(conditional.Then))
			}
		}
		return replacement
	}
	for _, part := range o.Parts {
		for _, setting := range part.Settings {
			if listTestedNodes(setting.Exact) != nil {
				el.Replace(parseOrText(setting.Exact), record)
			}
		}
	}
}

// xmlEscapePatterns are the regular expressions with which generated EL escapes &, <, > and " at run time.
var xmlEscapePatterns = []el.Expr{el.Text(`\x26`), el.Text(`\x3c`), el.Text(`\x3e`), el.Text(`\x22`)}

// simplifyGenerated removes the escaping and the type conversions that the compiler generates for Oozie.
func simplifyGenerated(e el.Expr) el.Expr {
	switch e := e.(type) {
	case *el.Call:
		first, _ := el.StaticText(el.Concat(e.Args[:min(1, len(e.Args))]...))
		switch {
		case e.Name == "replaceAll" && len(e.Args) == 3 && slices.Contains(xmlEscapePatterns, e.Args[1]):
			return e.Args[0]
		case e.Name == "wf:conf" && el.IsVariable(first):
			return el.Var(first)
		case e.Name == "concat":
			return el.Concat(e.Args...)
		}
	case *el.Binary:
		if e.Op == el.Add && el.Equal(e.Y, el.Number("0")) {
			return e.X
		}
	}
	return e
}
