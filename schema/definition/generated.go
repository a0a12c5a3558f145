package definition

import "strings"

// A no-op is an action without operations, which the compiler inserts at the start of a branch.
const (
	// NoOpType is the element of a no-op.
	NoOpType = "fs"
	// NoOpSuffix ends the name of a no-op.
	NoOpSuffix = "-noop"
)

// IsNoOpName reports whether an action has the type and the name of a no-op.
func IsNoOpName(actionType, name string) bool {
	return actionType == NoOpType && hasGeneratedSuffix(name, NoOpSuffix)
}

// IsNoOp reports whether n is a no-op.
func (n *Action) IsNoOp() bool {
	return IsNoOpName(n.Type(), n.Name) && len(n.Body.Children) == 0 && n.OK == n.Error
}

// ForkEntrySuffix ends the name of the decision that the compiler inserts before a fork.
const ForkEntrySuffix = "-entry"

// IsForkEntry reports whether n is such a decision. Its only case is false, and its default is the fork.
func (n *Decision) IsForkEntry() bool {
	return hasGeneratedSuffix(n.Name, ForkEntrySuffix) && len(n.Cases) == 1 && n.Cases[0].Condition == "false"
}

// hasGeneratedSuffix disregards the underscores that make a generated name unique.
func hasGeneratedSuffix(name, suffix string) bool {
	return strings.HasSuffix(strings.TrimRight(name, "_"), suffix)
}
