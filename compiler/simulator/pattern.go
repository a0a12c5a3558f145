package simulator

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchTimeout ends a match whose backtracking would not finish on a server either.
const matchTimeout = 5 * time.Second

// javaPattern is a regular expression with the semantics of java.util.regex.
type javaPattern struct {
	source string
	regexp *regexp2.Regexp
}

// patternCache has a *javaPattern by its source.
type patternCache struct{ patterns sync.Map }

func (c *patternCache) compile(source string) (*javaPattern, error) {
	if cached, found := c.patterns.Load(source); found {
		return cached.(*javaPattern), nil
	}
	translated, err := translatePattern(source)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp2.Compile(translated, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, fmt.Errorf("the pattern %q is invalid: %w", source, err)
	}
	if strings.ContainsAny(source, "*+{") {
		compiled.MatchTimeout = matchTimeout
	}
	pattern := &javaPattern{source, compiled}
	c.patterns.Store(source, pattern)
	return pattern, nil
}

// visitMatches calls visit for each match in text, with the text between the previous match and it. It returns the
// text after the last match.
func (p *javaPattern) visitMatches(text string, visit func(gap string, match *regexp2.Match) error) (string, error) {
	end := 0
	match, err := p.regexp.FindStringMatch(text)
	for ; match != nil && err == nil; match, err = p.regexp.FindNextMatch(match) {
		start, length := match.ByteRange()
		if err := visit(text[end:start], match); err != nil {
			return "", err
		}
		end = start + length
	}
	if err != nil {
		return "", newUnsupportedError("the pattern %q, whose matching takes too long", p.source)
	}
	return text[end:], nil
}

// replaceAll is String.replaceAll.
func (p *javaPattern) replaceAll(text, replacement string) (string, error) {
	var result strings.Builder
	rest, err := p.visitMatches(text, func(gap string, match *regexp2.Match) error {
		result.WriteString(gap)
		return appendReplacement(&result, replacement, match)
	})
	return result.String() + rest, err
}

// appendReplacement is Matcher.appendReplacement: a backslash escapes a character, and $1 and ${name} are groups.
func appendReplacement(out *strings.Builder, replacement string, match *regexp2.Match) error {
	for {
		i := strings.IndexAny(replacement, `\$`)
		if i < 0 {
			out.WriteString(replacement)
			return nil
		}
		out.WriteString(replacement[:i])
		marker, rest := replacement[i], replacement[i+1:]
		if rest == "" {
			return fmt.Errorf("the replacement ends with %c", marker)
		}
		if marker == '\\' {
			out.WriteByte(rest[0])
			replacement = rest[1:]
			continue
		}
		group, length := findReferencedGroup(rest, match)
		if group == nil {
			return errors.New("the replacement has a $ that references no group")
		}
		out.WriteString(group.String())
		replacement = rest[length:]
	}
}

// findReferencedGroup returns the group that the start of reference names, or nil, and the length of that name.
func findReferencedGroup(reference string, match *regexp2.Match) (group *regexp2.Group, length int) {
	if end := strings.IndexByte(reference, '}'); reference[0] == '{' && end > 1 && !isDigit(reference[1]) {
		return match.GroupByName(reference[1:end]), end + 1
	}
	// Java takes as many digits as still name a group.
	for number := 0; length < len(reference) && isDigit(reference[length]); length++ {
		number = 10*number + int(reference[length]-'0')
		if number >= match.GroupCount() {
			break
		}
		group = match.GroupByNumber(number)
	}
	return group, length
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// split is String.split: it omits trailing empty parts, and the part before an empty match at the start.
func (p *javaPattern) split(text string) (parts []string, err error) {
	rest, err := p.visitMatches(text, func(gap string, match *regexp2.Match) error {
		if match.RuneIndex > 0 || match.RuneLength > 0 {
			parts = append(parts, gap)
		}
		return nil
	})
	if len(parts) == 0 {
		return []string{text}, err
	}
	for parts = append(parts, rest); len(parts) > 0 && parts[len(parts)-1] == ""; {
		parts = parts[:len(parts)-1]
	}
	return parts, err
}
