package discovery

import (
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
)

// ContainsNode reports whether matches accepts any node of the EL tree of text.
func ContainsNode(text string, matches func(el.Expr) bool) (found bool) {
	el.Walk(el.ParseLenient(text), func(node el.Expr) { found = found || matches(node) })
	return found
}

// mayCall reports whether node is a call of function, or an unparsed fragment that contains function's name.
func mayCall(node el.Expr, function string) bool {
	call, isCall := node.(*el.Call)
	unparsed, _ := node.(el.Unchecked)
	return isCall && call.Name == function || strings.Contains(string(unparsed), function)
}
