package config

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
)

// invalidFile is the text of a file with a syntax error, or nil if the file cannot be read. The other files are
// compiled without it, and errors that its declarations might have prevented are not reported.
type invalidFile []byte

// mayDeclare reports whether a file that could not be parsed may declare name.
func (d *directory) mayDeclare(name string) bool {
	return slices.ContainsFunc(d.invalidFiles, func(text invalidFile) bool {
		return text == nil || bytes.Contains(text, []byte(name)) &&
			regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(name)+`($|[^\w-])`).Match(text)
	})
}

// dependentCodes lists, for each type of block, the diagnostics that the lack of such a block can cause.
var dependentCodes = []struct {
	header *regexp.Regexp
	codes  []*diag.Code
}{
	{matchHeader("defaults"), []*diag.Code{diag.MissingSetting, diag.MissingCredential}},
	{matchHeader("project"), []*diag.Code{diag.ConflictingSettings, diag.PathConflict, diag.FileNameConflict}},
	{matchHeader("target"), []*diag.Code{
		diag.UnknownTarget, diag.NoTargetChosen, diag.NoValueForVariable, diag.CappedSetting, diag.IgnoredSetting,
		diag.PartialRetry, diag.FileSystemNotAllowed, diag.WorkflowTooLarge, diag.NameTooLong,
		diag.CronInAnotherTimeZone,
	}},
}

func matchHeader(blockType string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*` + blockType + `[ \t]*["{]`)
}

// ListDiagnostics returns the diagnostics by file and position, without those that a syntax error may have caused.
func (p *Project) ListDiagnostics() hcl.Diagnostics {
	var suppressed []*diag.Code
	for _, d := range p.directories {
		for _, text := range d.invalidFiles {
			for _, dependent := range dependentCodes {
				if text == nil || dependent.header.Match(text) {
					suppressed = append(suppressed, dependent.codes...)
				}
			}
		}
	}
	return slices.DeleteFunc(p.Sorted(), func(d *hcl.Diagnostic) bool {
		return slices.Contains(suppressed, diag.CodeOf(d))
	})
}
