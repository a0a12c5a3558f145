package pathguard

import (
	"errors"
	"regexp"
	"strings"
)

// globCharacters start a pattern in Hadoop. A backslash counts, because Hadoop reads \.\. as "..".
const globCharacters = `*?[{\`

// Rule describes the values that are safe at one position of a destructive path. The zero Rule is that of a whole path.
type Rule struct {
	// AllowEmpty is true if the path segment keeps a name without the value, as in "out${suffix}".
	AllowEmpty bool
	// AllowPattern is true if the value may contain glob characters.
	AllowPattern bool
	// NextToWildcard is true if the path segment is a pattern, which matches more names when a value is empty.
	NextToWildcard bool
	// InGroup is true between the braces or brackets of a pattern.
	InGroup bool
}

// violation is one kind of unsafe value. Go and Java read its expression alike, so that Check and Guard agree.
type violation struct {
	expression *regexp.Regexp
	appliesTo  func(Rule) bool
	err        error
}

func always(Rule) bool { return true }

var errEmpty = errors.New("it is empty, so the path would name a parent or match more names")

var violations = []violation{
	{regexp.MustCompile(`^$`), func(r Rule) bool { return !r.AllowEmpty }, errEmpty},
	{
		regexp.MustCompile(`^/+$|[^:]//(/|$)`), always,
		errors.New("it has slashes in place of a name, so the path would name a parent"),
	},
	{
		regexp.MustCompile(`(^|/)[\s.]+(/|$)`), always,
		errors.New(`it has a blank, "." or ".." segment, so the path would name a parent or a sibling`),
	},
	{
		regexp.MustCompile(`[*?\[{\\]`), func(r Rule) bool { return !r.AllowPattern },
		errors.New("it has a glob character (" + globCharacters + "), so the path would match other names; " +
			"if a pattern is meant, wrap the value in glob(...) where the path is built"),
	},
	{
		regexp.MustCompile(`[,^!\]}]`), func(r Rule) bool { return r.InGroup && !r.AllowPattern },
		errors.New("it has one of ,^!]} inside the braces or brackets of a pattern, so the path would match other " +
			"names"),
	},
}

// markupExpression matches what Oozie may parse as XML after it has evaluated an action. Only a run-time value can
// reach the document unescaped: &#42; would become *, and a double quote would end the path.
const markupExpression = `[\x22\x3c]|\x26#`

// Check returns why value is unsafe, or nil. The error does not quote the value.
func (r Rule) Check(value string) error {
	for _, v := range violations {
		if v.appliesTo(r) && v.expression.MatchString(value) {
			return v.err
		}
	}
	return nil
}

// Optional returns the rule for a value that is not used when it is empty.
func (r Rule) Optional() Rule {
	r.AllowEmpty, r.NextToWildcard = true, false
	return r
}

// buildExpression returns a regular expression that matches the whole of each unsafe run-time value.
func (r Rule) buildExpression() string {
	var alternatives []string
	for _, v := range violations {
		if v.appliesTo(r) {
			alternatives = append(alternatives, v.expression.String())
		}
	}
	return `(?s)^.*(` + strings.Join(append(alternatives, markupExpression), "|") + `).*`
}
