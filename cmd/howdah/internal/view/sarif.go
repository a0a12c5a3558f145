package view

import (
	"net/url"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
)

// The subset of SARIF 2.1.0 that diagnostics require.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region *sarifRegion `json:"region,omitempty"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
)

// sarifEscaper escapes what SARIF reads as a placeholder (section 3.11.5) or as an embedded link (3.11.6).
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`)

func newSARIFText(text string) sarifText { return sarifText{sarifEscaper.Replace(text)} }

func newSARIFLog(result Validation) sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{"howdah", result.Version, []sarifRule{}}
	hasRule := map[string]bool{}
	for _, d := range result.Diagnostics {
		code := diag.IDOf(d)
		if !hasRule[code] {
			hasRule[code] = true
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{code, newSARIFText(d.Summary)})
		}
		// GitHub drops a result with no location, so the default is the project's directory.
		var location sarifLocation
		file := "."
		if at := d.Subject; at != nil {
			file = at.Filename
			location.Physical.Region = &sarifRegion{at.Start.Line, at.Start.Column, at.End.Line, at.End.Column}
		}
		location.Physical.Artifact.URI = (&url.URL{Path: result.RepositoryPath(file)}).String()
		run.Results = append(run.Results, sarifResult{
			code, formatSeverity(d), newSARIFText(d.Summary + ": " + d.Detail), []sarifLocation{location},
		})
	}
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}
