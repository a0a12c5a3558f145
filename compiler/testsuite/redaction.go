package testsuite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// getRedactor returns a redactor for the job's secrets. Most simulations pass without needing one.
func (s *simulation) getRedactor() *jobconf.Redactor {
	if s.redactor == nil {
		s.redactor = &jobconf.Redactor{}
		s.redactor.AddKeys(s.project.sensitiveKeys...)
		s.redactor.AddValues(s.secrets...)
		s.redactor.AddProperties(s.properties)
		for _, merged := range s.mocks.byPath {
			s.redactor.AddProperties(merged.Captured)
		}
		addJobSecrets(s.redactor, s.view.job)
		// An operand is evaluated before its result, so one pass follows a chain of derivations.
		for _, d := range s.derivations {
			if slices.ContainsFunc(d.Operands, s.containsSecret) {
				s.redactor.AddValues(d.Result.ToString())
			}
		}
	}
	return s.redactor
}

// addJobSecrets adds the secrets that job, which may be nil, has in its properties, actions and captured output.
func addJobSecrets(redactor *jobconf.Redactor, job *simulator.Job) {
	if job == nil {
		return
	}
	redactor.AddProperties(job.Properties)
	for _, nodeRun := range job.Nodes {
		redactor.AddProperties(nodeRun.Captured)
		if nodeRun.Body != nil {
			redactor.AddFile("action.xml", nodeRun.Body.String())
		}
		addJobSecrets(redactor, nodeRun.Child)
	}
}

func (s *simulation) containsSecret(value el.Value) bool {
	text := value.ToString()
	return s.redactor.Redact(text) != text
}

var literalTokenTypes = []hclsyntax.TokenType{
	hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenNumberLit, hclsyntax.TokenComment,
}

// redactLiterals returns the source of an expression without the secrets in its literals and comments. Names,
// operators and quotes are unchanged.
func redactLiterals(source string, redactor *jobconf.Redactor) string {
	// At the start of a line, `token == "x"` would be scanned as an assignment of the rest of the line.
	const prefix = "("
	source = prefix + source
	scanned := redactor.ScanFile("expression.hcl", source)
	// A token that a lexical error precedes still has its range.
	tokens, _ := hclsyntax.LexExpression([]byte(source), "", hcl.InitialPos)
	var redacted strings.Builder
	offset := len(prefix)
	for i := 0; i < len(tokens); i++ {
		if !slices.Contains(literalTokenTypes, tokens[i].Type) {
			continue
		}
		start := tokens[i].Range.Start.Byte
		// The lexer splits a string at each $, % and newline.
		for i+1 < len(tokens) && tokens[i+1].Type == tokens[i].Type {
			i++
		}
		redacted.WriteString(source[offset:start])
		offset = tokens[i].Range.End.Byte
		redacted.WriteString(scanned.Slice(start, offset))
	}
	return redacted.String() + source[offset:]
}
