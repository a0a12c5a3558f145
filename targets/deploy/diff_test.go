package deploy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// applyHunks applies hunks, checking their line numbers and context.
func applyHunks(t *testing.T, before, hunks string) string {
	old, index := slices.Collect(strings.Lines(before)), 0
	var after []string
	for _, line := range strings.SplitAfter(strings.ReplaceAll(hunks, "\n\\ No newline at end of file\n", "\x00\n"),
		"\n") {
		if line == "" {
			continue
		}
		text := strings.TrimSuffix(line[1:], "\x00\n")
		switch line[0] {
		case '@':
			var start int
			_, _ = fmt.Sscanf(line, "@@ -%d", &start)
			start = max(start-1, 0)
			after, index = append(after, old[index:start]...), start
		case '+':
			after = append(after, text)
		default:
			if old[index] != text {
				t.Fatalf("line %d of %q is not %q in\n%s", index+1, before, text, hunks)
			}
			index++
			if line[0] == ' ' {
				after = append(after, text)
			}
		}
	}
	return strings.Join(append(after, old[index:]...), "")
}

func TestDiffRebuildsTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := func() string { return []string{"a\n", "b\n", "é\r\n", "\n", "@@ x\n", "--- y\n"}[random.IntN(6)] }
	for range 2000 {
		var before, after string
		for range random.IntN(40) {
			same := line()
			switch random.IntN(12) {
			case 0:
				before += same
			case 1:
				after += same
			default:
				before, after = before+same, after+same
			}
		}
		before, after = before+[]string{"", "end"}[random.IntN(2)], after+[]string{"", "end"}[random.IntN(2)]
		if hunks := unifiedDiff(before, after); applyHunks(t, before, hunks) != after {
			t.Fatalf("%q to %q gave\n%s", before, after, hunks)
		}
	}
}

func TestDiffOfAHugeRewriteIsOmitted(t *testing.T) {
	if hunks := unifiedDiff(strings.Repeat("a\n", maxDiffLines), strings.Repeat("b\n", maxDiffLines)); hunks != "" {
		t.Fatalf("got %d bytes", len(hunks))
	}
}
