// Package diag collects the errors and warnings of a compilation, so that one run reports them all.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/schema/release"
)

// NoRange is the range of a diagnostic that no line of source causes.
var NoRange hcl.Range

// Collector gathers diagnostics, and is safe for concurrent use. A diagnostic's summary is the constant title of its
// Code; its detail has the names, the reason and the fix. The zero Collector is empty.
type Collector struct {
	// parent, if not nil, receives each diagnostic in place of this collector.
	parent *Collector
	// downgraded is the block in which downgradable errors are warnings.
	downgraded hcl.Range

	mutex         sync.Mutex
	diagnostics   hcl.Diagnostics
	byIdentity    map[identity]*hcl.Diagnostic
	hasErrors     bool
	exceededLimit bool
}

// identity is equal for the diagnostics that the instances of one block repeat.
type identity struct {
	subject         hcl.Range
	summary, detail string
}

// NewChild returns a collector for one application, which stores nothing and passes its diagnostics on to c. Errors
// with a downgradable code within the range downgraded become warnings; pass NoRange for none.
func (c *Collector) NewChild(downgraded hcl.Range) *Collector {
	return &Collector{parent: cmp.Or(c.parent, c), downgraded: downgraded}
}

// Errorf reports an error.
func (c *Collector) Errorf(subject hcl.Range, code *Code, format string, args ...any) {
	c.Add(New(hcl.DiagError, subject, code, format, args...))
}

// ReportError reports err as an error.
func (c *Collector) ReportError(subject hcl.Range, code *Code, err error) {
	c.Errorf(subject, code, "%s", FormatSentence(err))
}

// RecoverPanic, when it is deferred, turns a bug in Howdah into an error at the block that triggered it.
func (c *Collector) RecoverPanic(subject hcl.Range) {
	if cause := recover(); cause != nil {
		c.Errorf(subject, InternalError,
			"Howdah failed here: %v. This is a bug in Howdah; please report it, with the source.", cause)
	}
}

// Warnf reports something that compiles but is probably not intended.
func (c *Collector) Warnf(subject hcl.Range, code *Code, format string, args ...any) {
	c.Add(New(hcl.DiagWarning, subject, code, format, args...))
}

// Add reports diagnostics that were created elsewhere.
func (c *Collector) Add(diagnostics ...*hcl.Diagnostic) {
	for _, d := range diagnostics {
		code, subject := CodeOf(d), RangeOf(d)
		if code != nil && code.IsDowngradable && Contains(c.downgraded, subject) {
			d.Severity = hcl.DiagWarning
		}
		cmp.Or(c.parent, c).record(d)
	}
}

func (c *Collector) record(d *hcl.Diagnostic) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byIdentity == nil {
		c.byIdentity = map[identity]*hcl.Diagnostic{}
	}
	id := identity{RangeOf(d), d.Summary, d.Detail}
	if c.byIdentity[id] == nil {
		c.byIdentity[id] = new(*d)
		c.diagnostics = append(c.diagnostics, c.byIdentity[id])
	}
	if d.Severity == hcl.DiagError {
		// If one instance of a block has this as a warning and another as an error, the error counts.
		c.byIdentity[id].Severity, c.hasErrors = hcl.DiagError, true
		c.exceededLimit = c.exceededLimit || CodeOf(d) == LimitExceeded || CodeOf(d) == WorkflowTooLarge
	}
}

// HasExceededLimit reports whether a size limit has been exceeded, after which work that may repeat that is skipped.
func (c *Collector) HasExceededLimit() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.exceededLimit
}

// HasErrors reports whether an error has been reported.
func (c *Collector) HasErrors() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.hasErrors
}

// maxPerRange bounds the variations of one error that a large for_each can cause.
const maxPerRange = 3

// Sorted returns the diagnostics by file and position.
func (c *Collector) Sorted() hcl.Diagnostics {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	slices.SortFunc(c.diagnostics, func(x, y *hcl.Diagnostic) int {
		p, q := RangeOf(x), RangeOf(y)
		return cmp.Or(cmp.Compare(p.Filename, q.Filename), cmp.Compare(p.Start.Byte, q.Start.Byte),
			cmp.Compare(p.End.Byte, q.End.Byte), cmp.Compare(IDOf(x), IDOf(y)),
			cmp.Compare(x.Severity, y.Severity), cmp.Compare(x.Detail, y.Detail))
	})
	var sorted hcl.Diagnostics
	counts := map[identity]int{}
	for _, d := range c.diagnostics {
		id := identity{subject: RangeOf(d), summary: d.Summary}
		counts[id]++
		if counts[id] <= maxPerRange || d.Subject == nil {
			sorted = append(sorted, d)
		}
	}
	return sorted
}

// New returns a diagnostic.
func New(severity hcl.DiagnosticSeverity, subject hcl.Range, code *Code, format string, args ...any) *hcl.Diagnostic {
	d := &hcl.Diagnostic{Severity: severity, Summary: code.Summary, Detail: fmt.Sprintf(format, args...), Extra: code}
	if subject != NoRange {
		d.Subject = &subject
	}
	return d
}

// RangeOf returns a diagnostic's subject, or NoRange.
func RangeOf(d *hcl.Diagnostic) hcl.Range {
	if d.Subject == nil {
		return NoRange
	}
	return *d.Subject
}

// Contains reports whether inner starts within outer.
func Contains(outer, inner hcl.Range) bool {
	return outer.Filename == inner.Filename && outer.ContainsOffset(inner.Start.Byte)
}

// FormatLocation returns the start of a range as file:line.
func FormatLocation(r hcl.Range) string { return fmt.Sprintf("%s:%d", r.Filename, r.Start.Line) }

// Suggest returns a sentence, with a space before it, that offers the candidate nearest to name, or else lists the
// candidates if they are few.
func Suggest(name string, candidates []string) string {
	const maxListed = 16
	if nearest := release.FindNearestName(name, candidates); nearest != "" {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	if len(candidates) == 0 || len(candidates) > maxListed {
		return ""
	}
	return " The choices are: " + strings.Join(slices.Sorted(slices.Values(candidates)), ", ") + "."
}

// FormatSentence returns an error's text with an initial capital and a period.
func FormatSentence(err error) string {
	text := err.Error()
	firstWord, _, _ := strings.Cut(text, " ")
	if text != "" && text[0] < utf8.RuneSelf && !strings.ContainsAny(firstWord, ":._(") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
