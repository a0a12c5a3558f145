package el

import (
	"strconv"
	"strings"
)

// Mask returns e as plain text in which a private-use character that the text does not contain delimits each run-time
// part. The text can then be split into words or parsed as XML, and unmask returns the expression for any fragment.
func Mask(e Expr) (text string, unmask func(fragment string) Expr) {
	parts := Parts(e)
	var isStatic strings.Builder
	for _, part := range parts {
		static, _ := StaticText(part)
		isStatic.WriteString(static)
	}
	mark := '\U000F0000'
	for strings.ContainsRune(isStatic.String(), mark) {
		mark++
	}
	// If any part is a Literal, so is the static text of every fragment.
	hasLiteral := false
	var masked strings.Builder
	for i, part := range parts {
		if static, ok := StaticText(part); ok {
			_, isLiteral := part.(Literal)
			hasLiteral = hasLiteral || isLiteral
			masked.WriteString(static)
		} else {
			masked.WriteString(string(mark) + strconv.Itoa(i) + string(mark))
		}
	}
	return masked.String(), func(fragment string) Expr {
		var fragments []Expr
		for i, field := range strings.Split(fragment, string(mark)) {
			index, err := strconv.Atoi(field)
			switch {
			case i%2 == 1 && err == nil && index < len(parts):
				fragments = append(fragments, parts[index])
			case hasLiteral && field != "":
				fragments = append(fragments, Literal(field))
			default:
				fragments = append(fragments, Text(field))
			}
		}
		return Concat(fragments...)
	}
}
