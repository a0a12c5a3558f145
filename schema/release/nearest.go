package release

import (
	"strings"

	"github.com/agext/levenshtein"
)

// FindNearestName returns the candidate with the smallest edit distance to name, or "" if none is similar.
func FindNearestName(name string, candidates []string) string {
	fold := strings.NewReplacer("-", "", "_", "")
	normalized := fold.Replace(strings.ToLower(name))
	best, bestDistance := "", min(3, (len(normalized)+3)/3)+1
	for _, candidate := range candidates {
		folded := fold.Replace(strings.ToLower(candidate))
		if max(len(folded)-len(normalized), len(normalized)-len(folded)) > bestDistance {
			continue
		}
		distance := levenshtein.Distance(normalized, folded, nil)
		if distance >= max(len(normalized), len(folded)) {
			continue
		}
		if distance < bestDistance || distance == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
