package pathguard

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/howdah-hcl/howdah/schema/el"
)

// Check is a Constraint that the job must verify.
type Check struct {
	Constraint
	// Name is how the source refers to the value, such as param.day.
	Name string
	// Sensitive keeps the value out of the error message.
	Sensitive bool
}

// A name must not end the URI scheme that carries the message, or the list element that it is part of.
var printableName = regexp.MustCompile(`^[\w.'\[\]-]+$`)

// Guard returns an expression that evaluates to setting if all checks pass, and otherwise to a message that is not a
// valid Hadoop path.
//
// The setting must be one that the Oozie server parses as a path before it starts the action. The action then ends
// in an error that quotes the message, and takes its error transition. A decision node would not do: a rerun skips
// a decision that has run, whatever the new params are.
func Guard(step string, checks []Check, setting el.Expr) el.Expr {
	for i, check := range slices.Backward(checks) {
		if !slices.ContainsFunc(checks[:i], check.equals) {
			setting = &el.Cond{If: check.buildCondition(), Then: check.buildMessage(step), Else: setting}
		}
	}
	return setting
}

func (c Check) equals(other Check) bool {
	if c.Rule != other.Rule || !el.Equal(c.Value, other.Value) {
		return false
	}
	return other.Condition == nil || c.Condition != nil && el.Equal(c.Condition, other.Condition)
}

// buildCondition returns an expression that is true if the check fails. EL has no match function, so it replaces
// an unsafe value with ".", which is unsafe itself.
func (c Check) buildCondition() el.Expr {
	marker := el.Text(".")
	replaced := el.Fn("replaceAll", c.Value, el.Text(c.Rule.buildExpression()), marker)
	return conjoin(c.Condition, &el.Binary{Op: el.Eq, X: replaced, Y: marker})
}

// buildMessage returns text with a colon before its first slash, which Hadoop rejects as a relative path in an
// absolute URI. A comma in the value would split a list of paths, and a dollar sign would start a substitution.
func (c Check) buildMessage(step string) el.Expr {
	name := c.Name
	if !printableName.MatchString(name) {
		name = "an expression"
	}
	text := el.Text(fmt.Sprintf("step %s rejected %s as unsafe in a destructive path:", step, name))
	if c.Sensitive {
		return text + "(sensitive)"
	}
	return el.Concat(text+"'", el.Fn("replaceAll", c.Value, el.Text(`[,$]`), el.Text("_")), el.Text("'"))
}

var messagePattern = regexp.MustCompile(`step \S+ rejected (\S+|an expression) as unsafe in a destructive path:`)

// ListCheckedNames returns the Name of each check in the source text of a guard, without duplicates.
func ListCheckedNames(guard string) []string {
	var names []string
	for _, match := range messagePattern.FindAllStringSubmatch(guard, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// SplitGuard is the inverse of Guard. It returns the conditionals that perform the checks, from the outermost, and the
// setting that they wrap.
func SplitGuard(guarded el.Expr) (checks []*el.Cond, setting el.Expr) {
	for {
		check, isConditional := guarded.(*el.Cond)
		if !isConditional || !messagePattern.MatchString(el.FormatSource(check.Then)) {
			return checks, guarded
		}
		checks, guarded = append(checks, check), check.Else
	}
}
