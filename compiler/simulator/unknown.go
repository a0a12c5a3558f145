package simulator

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
)

// An unknown part of a text is its cause between two noncharacters, which Unicode reserves for a program's own use.
// The cause is encoded so that neither XML's escapes nor property substitution change it.
const markerStart, markerEnd = "\ufdd0", "\ufdd1"

var (
	markerPattern   = regexp.MustCompile(markerStart + "([^" + markerEnd + "]*)" + markerEnd)
	encodedInMarker = []string{"&", "\ufdd2", "<", "\ufdd3", ">", "\ufdd4", `"`, "\ufdd5", "'", "\ufdd6", "$", "\ufdd7",
		",", "\ufdd8", " ", "\ufdd9", "=", "\ufdda"}
	causeEncoder = strings.NewReplacer(encodedInMarker...)
	causeDecoder = func() *strings.Replacer {
		pairs := slices.Clone(encodedInMarker)
		slices.Reverse(pairs)
		return strings.NewReplacer(pairs...)
	}()
)

// MarkUnknown returns the marker of a value that depends on cause.
func MarkUnknown(cause string) string {
	return markerStart + causeEncoder.Replace(FormatUnknown(cause)) + markerEnd
}

// HasUnknown reports whether text contains a marker.
func HasUnknown(text string) bool { return strings.Contains(text, markerStart) }

// FormatUnknown replaces each marker in text by "(unknown: CAUSE)".
func FormatUnknown(text string) string {
	if !HasUnknown(text) {
		return text
	}
	return causeDecoder.Replace(markerPattern.ReplaceAllString(text, "(unknown: $1)"))
}

// listCauses returns the causes of the markers in text.
func listCauses(text string) (causes []string) {
	for _, match := range markerPattern.FindAllStringSubmatch(text, -1) {
		causes = append(causes, causeDecoder.Replace(match[1]))
	}
	return causes
}

// unknownError ends the evaluation of an expression that reads an unknown value. text has at least one marker.
type unknownError struct{ text string }

func (e *unknownError) Error() string { return FormatUnknown(e.text) }

func newUnknownError(cause string) error { return &unknownError{MarkUnknown(cause)} }

// checkKnown returns text as a value, unless a part of it is unknown.
func checkKnown(text string) (el.Value, error) {
	if HasUnknown(text) {
		return nil, &unknownError{text}
	}
	return el.Text(text), nil
}

// evaluatePartially returns the text of tree with a marker for each part that is unknown.
func (ev *evaluator) evaluatePartially(tree el.Expr) (string, error) {
	value, err := ev.evaluate(tree)
	if err == nil {
		return value.ToString(), nil
	}
	unknown, isUnknown := errors.AsType[*unknownError](err)
	if !isUnknown {
		return "", err
	}
	switch tree := tree.(type) {
	case el.Var:
		return unknown.text, nil
	case el.Template:
		return ev.concatenatePartially(tree)
	case *el.Cond:
		return ev.evaluateConditionalPartially(tree)
	case *el.Call:
		switch {
		case tree.Name == "wf:conf" && el.Equal(tree.Args[0], el.Text(getStaticText(tree.Args[0]))):
			return unknown.text, nil
		case tree.Name == "concat":
			return ev.concatenatePartially(tree.Args)
		case tree.Name == "replaceAll" && escapingPattern.MatchString(getStaticText(tree.Args[1])):
			text, err := ev.evaluatePartially(tree.Args[0])
			if err != nil {
				return "", err
			}
			return ev.environment.EvaluateString(el.Fn(tree.Name, el.Text(text), tree.Args[1], tree.Args[2]))
		}
	case *el.Binary:
		// A known operand can decide the result on its own.
		decisive := el.Bool(tree.Op == el.Or)
		if y, err := ev.evaluate(tree.Y); err == nil && y == decisive && (tree.Op == el.And || tree.Op == el.Or) {
			return y.ToString(), nil
		}
	}
	return MarkUnknown(strings.Join(listCauses(unknown.text), ", ")), nil
}

// escapingPattern matches the patterns with which the compiler escapes one character of a run-time value.
var escapingPattern = regexp.MustCompile(`^\\x(?:26|3c|3e|22)$`)

func getStaticText(tree el.Expr) string {
	text, _ := el.StaticText(tree)
	return text
}

func (ev *evaluator) concatenatePartially(parts []el.Expr) (string, error) {
	var joined strings.Builder
	for _, part := range parts {
		text, err := ev.evaluatePartially(part)
		if err != nil {
			return "", err
		}
		joined.WriteString(text)
	}
	return joined.String(), nil
}

// evaluateConditionalPartially names both results of a conditional whose condition is unknown.
func (ev *evaluator) evaluateConditionalPartially(conditional *el.Cond) (string, error) {
	condition, err := ev.evaluatePartially(conditional.If)
	switch {
	case err != nil:
		return "", err
	case strings.EqualFold(condition, "true"):
		return ev.evaluatePartially(conditional.Then)
	case !HasUnknown(condition), len(pathguard.ListCheckedNames(el.FormatSource(conditional.Then))) > 0:
		// The guard of a destructive path is assumed to pass, like a step.
		return ev.evaluatePartially(conditional.Else)
	}
	causes := strings.Join(listCauses(condition), ", ")
	then, thenErr := ev.evaluatePartially(conditional.Then)
	otherwise, elseErr := ev.evaluatePartially(conditional.Else)
	switch {
	case thenErr != nil || elseErr != nil:
		return MarkUnknown(causes), nil
	case then == otherwise:
		return then, nil
	case HasUnknown(then + otherwise):
		all := slices.Concat(listCauses(condition), listCauses(then), listCauses(otherwise))
		return MarkUnknown(strings.Join(removeDuplicates(all), ", ")), nil
	}
	return MarkUnknown(`"` + then + `" or "` + otherwise + `", depending on ` + causes), nil
}

// removeDuplicates keeps the first of equal items.
func removeDuplicates(items []string) []string {
	isSeen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		wasSeen := isSeen[item]
		isSeen[item] = true
		return wasSeen
	})
}
