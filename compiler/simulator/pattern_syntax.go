package simulator

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// regexp2 has .NET's syntax. This file rewrites what Java spells or defines differently.

// lineTerminators are the characters at which Java's . $ and ^ see the end of a line.
const lineTerminators = `\n\r\u0085\u2028\u2029`

// javaClasses has the content of each predefined class, by its escape or its POSIX name. Java's are ASCII.
var javaClasses = map[string]string{
	"d": `0-9`, "w": `a-zA-Z0-9_`, "s": ` \t\n\x0B\f\r`, "v": `\n\x0B\f\r\u0085\u2028\u2029`,
	"h": ` \t\u00A0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000`,

	"Lower": `a-z`, "Upper": `A-Z`, "ASCII": `\x00-\x7F`, "Alpha": `a-zA-Z`, "Digit": `0-9`, "Alnum": `a-zA-Z0-9`,
	"Punct": `\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E`, "Graph": `\x21-\x7E`, "Print": `\x20-\x7E`, "Blank": ` \t`,
	"Cntrl": `\x00-\x1F\x7F`, "XDigit": `0-9a-fA-F`, "Space": ` \t\n\x0B\f\r`,
}

var (
	flagGroupPattern  = regexp.MustCompile(`^\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])`)
	quantifierPattern = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)
	escapePattern     = regexp.MustCompile(`^\\(?:[pP]\{\w+\}|[pP]\w|x\{[[:xdigit:]]+\}|x[[:xdigit:]]{2}|` +
		`u[[:xdigit:]]{4}|0[0-3]?[0-7]{1,2}|c.|k<\w+>|(?s:.))`)
)

// patternTranslator translates one pattern. rest is the part that it has not read.
type patternTranslator struct {
	source, rest string
	err          error
}

// patternFlags are the inline flags that the translation itself depends on.
type patternFlags struct{ isDotAll, isMultiline bool }

func translatePattern(source string) (string, error) {
	t := &patternTranslator{source: source, rest: source}
	translated := t.translateSequence(patternFlags{})
	if t.rest != "" {
		t.reportInvalid("a ) has no (")
	}
	return translated, t.err
}

func (t *patternTranslator) reportInvalid(reason string) {
	if t.err == nil {
		t.err = fmt.Errorf("the pattern %q is invalid: %s", t.source, reason)
	}
	t.rest = ""
}

func (t *patternTranslator) reportUnsupported(construct string) {
	if t.err == nil {
		t.err = newUnsupportedError("%s in the pattern %q", construct, t.source)
	}
	t.rest = ""
}

func (t *patternTranslator) skipPrefix(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *patternTranslator) readCharacter() string {
	_, size := utf8.DecodeRuneInString(t.rest)
	character := t.rest[:size]
	t.rest = t.rest[size:]
	return character
}

// translateSequence translates up to the next unmatched ), or the end.
func (t *patternTranslator) translateSequence(flags patternFlags) string {
	var out strings.Builder
	for t.rest != "" && t.rest[0] != ')' {
		atom := t.translateAtom(&flags)
		quantifier := quantifierPattern.FindString(t.rest)
		t.rest = t.rest[len(quantifier):]
		switch {
		case quantifier != "" && t.skipPrefix("+"):
			out.WriteString("(?>" + atom + quantifier + ")")
		case quantifier != "" && t.skipPrefix("?"):
			out.WriteString(atom + quantifier + "?")
		default:
			out.WriteString(atom + quantifier)
		}
	}
	return out.String()
}

func (t *patternTranslator) translateAtom(flags *patternFlags) string {
	const endOfInput = `(?=(?:\r\n|(?<!\r)\n|[\r\u0085\u2028\u2029])?\z)(?!(?<=\r)\n)`
	switch {
	case t.skipPrefix(`\Z`):
		return "(?:" + endOfInput + ")"
	case t.rest[0] == '\\':
		return t.translateEscape()
	case t.rest[0] == '(':
		return t.translateGroup(flags)
	}
	switch character := t.readCharacter(); {
	case character == "[":
		return t.translateClass()
	case character == "{":
		t.reportInvalid("a { starts no repetition")
		return ""
	case character == "." && flags.isDotAll:
		return `(?s:.)`
	case character == ".":
		return "[^" + lineTerminators + "]"
	case character == "$" && flags.isMultiline:
		return `(?:(?=[` + lineTerminators + `]|\z)(?!(?<=\r)\n))`
	case character == "$":
		return "(?:" + endOfInput + ")"
	case character == "^" && flags.isMultiline:
		return `(?:(?<![^` + lineTerminators + `])(?!(?<=\r)\n|\z))`
	default:
		return character
	}
}

var groupStartPattern = regexp.MustCompile(`^\((?:\?(?:<?[=!]|>|<[a-zA-Z][a-zA-Z0-9]*>))?`)

func (t *patternTranslator) translateGroup(flags *patternFlags) string {
	start, inner := groupStartPattern.FindString(t.rest), *flags
	if match := flagGroupPattern.FindStringSubmatch(t.rest); match != nil {
		t.rest = t.rest[len(match[0]):]
		if strings.Trim(match[1]+match[2], "imsu") != "" {
			t.reportUnsupported("the flags of " + match[0])
		}
		applyFlag := func(isSet bool, flag string) bool {
			return (isSet || strings.Contains(match[1], flag)) && !strings.Contains(match[2], flag)
		}
		inner = patternFlags{applyFlag(flags.isDotAll, "s"), applyFlag(flags.isMultiline, "m")}
		caseFlag := ""
		if strings.Contains(match[2], "i") {
			caseFlag = "-i"
		} else if strings.Contains(match[1], "i") {
			caseFlag = "i"
		}
		start = "(?" + caseFlag + match[3]
		if match[3] == ")" {
			*flags = inner
			return strings.TrimPrefix(start, "(?)")
		}
	} else {
		t.rest = t.rest[len(start):]
	}
	content := t.translateSequence(inner)
	if !t.skipPrefix(")") {
		t.reportInvalid("a group is not closed")
	}
	return start + content + ")"
}

// translateEscape translates the escape at the start of t.rest to one atom, or to several for \Q...\E.
func (t *patternTranslator) translateEscape() string {
	if t.skipPrefix(`\Q`) {
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		// The text returns to the input as escapes, so that a quantifier applies to its last character.
		var escaped strings.Builder
		for _, r := range quoted {
			fmt.Fprintf(&escaped, `\x{%x}`, r)
		}
		t.rest = escaped.String() + t.rest
		return ""
	}
	escape := escapePattern.FindString(t.rest)
	if escape == "" {
		t.reportInvalid("it ends with a backslash")
		return ""
	}
	t.rest = t.rest[len(escape):]
	letter, name := rune(escape[1]), strings.ToLower(escape[1:2])
	if name == "p" {
		name = strings.Trim(escape[2:], "{}")
	}
	switch content := javaClasses[name]; {
	case content != "" && unicode.IsUpper(letter):
		return "[^" + content + "]"
	case content != "":
		return "[" + content + "]"
	case unicode.ToLower(letter) == 'p' && unicode.Categories[strings.TrimPrefix(name, "Is")] != nil:
		return escape[:2] + "{" + strings.TrimPrefix(name, "Is") + "}"
	case unicode.ToLower(letter) == 'p':
		t.reportUnsupported("the class " + escape)
	case letter == 'R':
		return `(?>\r\n|[` + javaClasses["v"] + `])`
	case letter >= utf8.RuneSelf || letter == '_':
		return escape[1:]
	case unicode.IsLetter(letter) && !strings.ContainsRune("AbBGzaefnrtcxuk", letter):
		t.reportInvalid(escape + " is no escape")
	}
	return escape
}

// translateClass translates the class whose [ has been read. Java's unions and intersections of classes become
// alternatives and lookaheads.
func (t *patternTranslator) translateClass() string {
	isNegated := t.skipPrefix("^")
	var operands, members []string
	for isFirst := true; isFirst || !t.skipPrefix("]"); isFirst = false {
		switch {
		case t.rest == "":
			t.reportInvalid("a character class is not closed")
			return ""
		case t.skipPrefix("&&"):
			operands, members = append(operands, "(?="+strings.Join(members, "|")+")"), nil
		case t.skipPrefix("["):
			if isNegated {
				t.reportUnsupported("a class in a negated class, whose meaning depends on Java's version,")
			}
			members = append(members, t.translateClass())
		default:
			if member := t.translateClassMember(); member != "" {
				members = append(members, member)
			}
		}
	}
	translated := "(?:" + strings.Join(operands, "") + "(?:" + strings.Join(members, "|") + "))"
	if isNegated {
		return "(?:(?!" + translated + ")(?s:.))"
	}
	return "(?>" + translated + ")"
}

// translateClassMember translates a character, a range or a predefined class to a class of its own.
func (t *patternTranslator) translateClassMember() string {
	readBound := func() string {
		if t.rest[0] == '\\' {
			return t.translateEscape()
		}
		r, _ := utf8.DecodeRuneInString(t.readCharacter())
		return fmt.Sprintf(`\x{%x}`, r)
	}
	first := readBound()
	if first == "" || first[0] == '[' {
		return first
	}
	if len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']' && t.rest[1] != '[' {
		t.rest = t.rest[1:]
		return "[" + first + "-" + readBound() + "]"
	}
	return "[" + first + "]"
}
