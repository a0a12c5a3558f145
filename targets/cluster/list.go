package cluster

import (
	"fmt"
	"strings"
)

// FormatTruncatedList joins the first five names, followed by the number of the remaining ones.
func FormatTruncatedList[T ~string](names []T) string {
	const shown = 5
	var parts []string
	for _, name := range names[:min(shown, len(names))] {
		parts = append(parts, string(name))
	}
	if len(names) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(parts, ", ")
}
