package replay

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

var nonIdentifierPattern = regexp.MustCompile(`\W+`)

// formatRun returns the run block of t, in the canonical layout.
func formatRun(recording *jobs.Recording, t *trial) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Reproduces the job %s.\n", printable.OneLine(recording.ID))
	// The number and the server's start time identify a job.
	number, _, _ := strings.Cut(recording.ID, "-oozie")
	name := fmt.Sprintf("%s_%s_%s", recording.Address.Label(), strings.ToLower(string(recording.Status)), number)
	fmt.Fprintf(&text, "run %q {\nuse = %s\n", nonIdentifierPattern.ReplaceAllString(name, "_"), escapeAddress(t.address))
	if t.at != "" {
		fmt.Fprintf(&text, "at = %s\n", quoteText(t.at))
	}
	if len(t.params) > 0 {
		fmt.Fprintf(&text, "params = %s\n", formatMap(t.params, nil))
	}
	if len(t.initialFiles) > 0 {
		fmt.Fprintf(&text, "files = %s\n", formatMap(t.initialFiles, nil))
	}
	for _, step := range t.steps {
		if step.mock != nil {
			fmt.Fprintf(&text, "\nmock {\nstep = %s\n%s}\n", escapeAddress(step.address), formatMockSettings(step.mock))
		}
	}
	fmt.Fprintf(&text, "\nassert { condition = job.status == %s }\n", quoteText(string(recording.Status)))
	for _, step := range t.steps {
		if step.hasFailed {
			fmt.Fprintf(&text, "assert { condition = %s.failed }\n", escapeAddress(step.address))
		}
	}
	text.WriteString("}\n")
	return string(hclwrite.Format([]byte(text.String())))
}

func formatMockSettings(mock *simulator.Mock) string {
	var text strings.Builder
	if mock.Captured != nil || len(mock.AbsentKeys) > 0 {
		fmt.Fprintf(&text, "captured = %s\n", formatMap(mock.Captured, mock.AbsentKeys))
	}
	if mock.Error == nil {
		return text.String()
	}
	fmt.Fprintf(&text, "error = {\ncode = %s\nmessage = %s\n", quoteText(mock.Error.Code), quoteText(mock.Error.Message))
	if mock.Attempts > 0 {
		fmt.Fprintf(&text, "attempts = %d\n", mock.Attempts)
	}
	return text.String() + "}\n"
}

// formatMap returns an object with values, and with null for each of nullKeys.
func formatMap(values map[string]string, nullKeys []string) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, formatKey(key)+" = "+quoteText(values[key]))
	}
	for _, key := range slices.Sorted(slices.Values(nullKeys)) {
		entries = append(entries, formatKey(key)+" = null")
	}
	if len(entries) <= 1 {
		return "{ " + strings.Join(entries, "") + " }"
	}
	return "{\n" + strings.Join(entries, "\n") + "\n}"
}

var bareKeyPattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// formatKey quotes "for" too, which would start a for expression.
func formatKey(key string) string {
	if bareKeyPattern.MatchString(key) && key != "for" {
		return key
	}
	return quoteText(key)
}

func quoteText(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// escapeAddress escapes the template sequences in the for_each keys of address.
func escapeAddress(address string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(address)
}
