package jobconf

import (
	"cmp"
	"fmt"
	"index/suffixarray"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Masked replaces a secret in redacted text.
const Masked = "(sensitive)"

// Redactor replaces secrets in text: the values that were added to it, in any encoding, and the literal values
// that the text itself assigns to sensitive keys. The zero value is ready to use. Only a Redactor that is not
// Numbered may redact concurrently.
type Redactor struct {
	// Numbered gives each distinct secret its own marker, "(sensitive #1)", so that a diff shows a changed secret.
	Numbered bool

	keys    map[string]bool
	values  map[string]bool
	numbers map[string]int
}

// AddKeys marks keys as sensitive, in addition to those that IsSensitiveKey accepts.
func (r *Redactor) AddKeys(keys ...string) {
	if r.keys == nil {
		r.keys = map[string]bool{}
	}
	for _, key := range keys {
		r.keys[key] = true
	}
}

// AddValues marks values as secrets.
func (r *Redactor) AddValues(values ...string) {
	if r.values == nil {
		r.values = map[string]bool{}
	}
	for _, value := range values {
		for _, l := range decodeLayers(value) {
			// Oozie trims the values of properties.
			if trimmed := strings.TrimSpace(l.text); trimmed != "" {
				r.values[trimmed] = true
			}
		}
	}
}

// AddProperties adds the secrets among the properties of a job.
func (r *Redactor) AddProperties(properties map[string]string) {
	r.AddKeys(strings.Split(properties[SensitiveKeysProperty], ",")...)
	for _, value := range properties {
		r.addText(value, messageSyntax)
	}
	for key := range r.FindSecretKeys(properties) {
		r.AddValues(properties[key])
	}
}

// FindSecretKeys returns the keys of properties whose whole value is a secret: sensitive keys with a literal value,
// and the keys that sensitive keys refer to, as pin does in password=${pin}.
func (r *Redactor) FindSecretKeys(properties map[string]string) map[string]bool {
	secretKeys, visited := map[string]bool{}, map[string]bool{}
	for key := range properties {
		if !r.IsSensitiveKey(key) {
			continue
		}
		for ; key != "" && !visited[key]; key = referencedKey(properties[key]) {
			visited[key] = true
			if !placeholderPattern.MatchString(properties[key]) {
				secretKeys[key] = true
			}
		}
	}
	return secretKeys
}

// AddFile adds the secrets that a file assigns to sensitive keys, so that they are redacted in other text too.
func (r *Redactor) AddFile(name, text string) { r.addText(text, syntaxOf(name)) }

// addText adds the secrets that text assigns to sensitive keys, and returns their ranges.
func (r *Redactor) addText(text string, textSyntax syntax) []span {
	secrets := r.findAssignedSecrets(decodeLayers(text), textSyntax)
	for _, s := range secrets {
		if value := text[s.start:s.end]; isDistinctive(value) {
			r.AddValues(value)
		}
	}
	return secrets
}

// isDistinctive is false for a short value or a plain word. Replacing every occurrence of one would corrupt unrelated
// text and reveal the value.
func isDistinctive(value string) bool {
	return len(value) >= 12 || len(value) >= 6 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") != ""
}

// WithSecretLines returns a copy of r that also replaces each distinctive line of a multi-line secret. It is for text
// that may start or end inside a secret.
func (r *Redactor) WithSecretLines() *Redactor {
	clone := &Redactor{r.Numbered, maps.Clone(r.keys), maps.Clone(r.values), maps.Clone(r.numbers)}
	for value := range r.values {
		for line := range strings.Lines(value) {
			if trimmed := strings.TrimSpace(line); isDistinctive(trimmed) {
				clone.values[trimmed] = true
			}
		}
	}
	return clone
}

// File is a text whose syntax is selected by the extension of Name.
type File struct{ Name, Text string }

// RedactFiles returns the text of each file without the secrets of any of them. It adds the secrets as AddFile does.
func (r *Redactor) RedactFiles(files ...File) []string {
	assigned := make([][]span, len(files))
	for i, file := range files {
		assigned[i] = r.addText(file.Text, syntaxOf(file.Name))
	}
	redacted := make([]string, len(files))
	for i, file := range files {
		redacted[i] = r.completeScan(file.Text, assigned[i]).Slice(0, len(file.Text))
	}
	return redacted
}

// IsSensitiveKey reports whether key is sensitive by its name or was added to r.
func (r *Redactor) IsSensitiveKey(key string) bool {
	return key != "" && r.keys[key] || IsSensitiveKey(key)
}

// Redact returns a message, a log, an XML document or a value without its secrets.
func (r *Redactor) Redact(text string) string { return r.redact(text, messageSyntax) }

// RedactFile returns the content of a file without its secrets. The extension of name selects the syntax.
func (r *Redactor) RedactFile(name, text string) string { return r.redact(text, syntaxOf(name)) }

// RedactValue returns the value of a property without its secrets.
func (r *Redactor) RedactValue(key, value string) string {
	if r.IsSensitiveKey(key) && !placeholderPattern.MatchString(value) {
		return r.marker(value)
	}
	return r.Redact(value)
}

// RedactProperties returns a copy of properties with each value redacted.
func (r *Redactor) RedactProperties(properties map[string]string) map[string]string {
	redacted := make(map[string]string, len(properties))
	for key, value := range properties {
		redacted[key] = r.RedactValue(key, value)
	}
	return redacted
}

// RedactError returns an error that wraps err and has a redacted message, or nil if err is nil.
func (r *Redactor) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return NewRedactedError(err, r.Redact(err.Error()))
}

// NewRedactedError returns an error that wraps cause and has message, which the caller has redacted.
func NewRedactedError(cause error, message string) error { return redactedError{cause, message} }

type redactedError struct {
	cause   error
	message string
}

func (e redactedError) Error() string { return e.message }
func (e redactedError) Unwrap() error { return e.cause }

// RedactAddedValues replaces only the values that were added to r. It is for prose, in which "token: ..."
// assigns nothing.
func (r *Redactor) RedactAddedValues(text string) string {
	return r.completeScan(text, nil).Slice(0, len(text))
}

func (r *Redactor) redact(text string, textSyntax syntax) string {
	return r.scan(text, textSyntax).Slice(0, len(text))
}

// ScannedText is a text whose secrets have been located.
type ScannedText struct {
	redactor *Redactor
	text     string
	secrets  []span
}

// ScanFile locates the secrets of a file, so that excerpts can be redacted without their context.
func (r *Redactor) ScanFile(name, text string) *ScannedText { return r.scan(text, syntaxOf(name)) }

func (r *Redactor) scan(text string, textSyntax syntax) *ScannedText {
	return r.completeScan(text, r.findAssignedSecrets(decodeLayers(text), textSyntax))
}

// completeScan combines the ranges that text assigns to sensitive keys with those of the added values.
func (r *Redactor) completeScan(text string, assigned []span) *ScannedText {
	return &ScannedText{r, text, mergeSpans(append(assigned, r.findAddedValues(text)...))}
}

// Slice returns the bytes from start to end, with a marker for each secret that overlaps them.
func (t *ScannedText) Slice(start, end int) string {
	var redacted strings.Builder
	for _, s := range t.secrets[searchSpans(t.secrets, start):] {
		if max(start, s.start) >= end {
			break
		}
		redacted.WriteString(t.text[start:max(start, s.start)])
		redacted.WriteString(t.redactor.marker(t.text[s.start:s.end]))
		start = min(s.end, end)
	}
	return redacted.String() + t.text[start:end]
}

func (r *Redactor) marker(secret string) string {
	if !r.Numbered {
		return Masked
	}
	if r.numbers == nil {
		r.numbers = map[string]int{}
	}
	if r.numbers[secret] == 0 {
		r.numbers[secret] = len(r.numbers) + 1
	}
	return fmt.Sprintf("(sensitive #%d)", r.numbers[secret])
}

// maxReferenceDepth bounds the chain of references that is followed from a sensitive key to a literal value.
const maxReferenceDepth = 4

// findAssignedSecrets returns the ranges of the original text that are assigned to sensitive keys.
func (r *Redactor) findAssignedSecrets(layers []*layer, textSyntax syntax) []span {
	sensitivity := map[string]bool{}
	isSensitiveKey := func(key string) bool {
		sensitive, cached := sensitivity[key]
		if !cached {
			sensitive = r.IsSensitiveKey(key)
			sensitivity[key] = sensitive
		}
		return sensitive
	}
	var secrets []span
	for _, l := range layers {
		for depth, hasNewKeys := 0, true; hasNewKeys && depth <= maxReferenceDepth; depth++ {
			s := scanner{text: l.text, syntax: textSyntax, isSensitiveKey: isSensitiveKey}
			s.scan()
			// Decoding removes the escapes of quotes, so a value that was found earlier keeps its bounds.
			earlier := secrets
			for _, secret := range s.secrets {
				if original := l.mapToOriginal(secret); !overlapsAny(earlier, original) {
					secrets = append(secrets, original)
				}
			}
			secrets = mergeSpans(secrets)
			hasNewKeys = false
			for _, key := range s.referencedKeys {
				hasNewKeys = hasNewKeys || !isSensitiveKey(key)
				sensitivity[key] = true
			}
		}
	}
	return secrets
}

// maxDirectSearches is the number of values above which every text is indexed.
const maxDirectSearches = 64

// findAddedValues returns the ranges of text that decode to one of r.values.
func (r *Redactor) findAddedValues(text string) []span {
	if len(r.values) == 0 {
		return nil
	}
	var secrets []span
	for _, l := range decodeLayers(text) {
		// Building an index costs more than searching the text for a few values that it mostly lacks.
		index := sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(l.text)) })
		for value := range r.values {
			if len(r.values) <= maxDirectSearches && !strings.Contains(l.text, value) {
				continue
			}
			for _, start := range index().Lookup([]byte(value), -1) {
				secrets = append(secrets, l.mapToOriginal(span{start, start + len(value)}))
			}
		}
	}
	return secrets
}

// overlapsAny reports whether s overlaps one of spans, which are sorted and disjoint.
func overlapsAny(spans []span, s span) bool {
	i := searchSpans(spans, s.start)
	return i < len(spans) && spans[i].start < s.end
}

// searchSpans returns the index of the first of some sorted spans that ends after offset.
func searchSpans(spans []span, offset int) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].end > offset })
}

// mergeSpans sorts spans and joins those that overlap.
func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
