package config

import (
	"bytes"
	"encoding/json/jsontext"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
)

// readRootInputs returns the inputs of the root module's variables. In order of decreasing precedence they are the
// overrides, --var, --var-file, the environment and the target.
func (p *Project) readRootInputs(target *targetBlock) variableInputs {
	var declared []string
	anySensitive := p.root.directory.mayDeclare("sensitive")
	for _, block := range p.root.listBlocks("variable") {
		declared = append(declared, block.Name())
		anySensitive = anySensitive || block.Expr("sensitive") != nil
	}
	checkDeclared := func(name string, source hcl.Range, origin string) {
		if !slices.Contains(declared, name) && !p.input.IgnoreUndeclaredVariables &&
			!p.root.directory.mayDeclare(name) {
			p.Errorf(source, diag.UnknownVariable, "%s sets %q, and the project declares no such variable.%s",
				origin, name, diag.Suggest(name, declared))
		}
	}
	fromFiles := map[string]variableValue{}
	for _, file := range p.input.VarFiles {
		file = path.Clean(filepath.ToSlash(file))
		var collector diag.Collector
		for name, input := range p.readVarFile(&collector, file) {
			checkDeclared(name, input.source, file)
			fromFiles[name] = input
		}
		diagnostics := collector.Sorted()
		if anySensitive {
			p.redactDiagnostics(file, diagnostics)
		}
		p.Add(diagnostics...)
	}
	fromFlags := map[string]string{}
	for _, assignment := range p.input.Vars {
		name, text, found := strings.Cut(assignment, "=")
		if !found {
			p.Errorf(diag.NoRange, diag.InvalidVarFlag, "Write it as --var NAME=VALUE.")
			continue
		}
		checkDeclared(name, diag.NoRange, "--var")
		fromFlags[name] = text
	}
	for name, override := range p.input.Overrides {
		checkDeclared(name, override.Range, "The run")
	}
	target.checkVariable = checkDeclared
	return variableInputs{
		lookup: func(name string, expectedType cty.Type) (variableValue, bool) {
			if override, found := p.input.Overrides[name]; found {
				return variableValue{value: override.Value, source: override.Range}, true
			}
			if text, found := fromFlags[name]; found {
				return p.parseInput(text, expectedType, "--var "+name), true
			}
			if input, found := fromFiles[name]; found {
				return input, true
			}
			if text, found := p.input.Environment[name]; found {
				return p.parseInput(text, expectedType, "HOWDAH_VAR_"+name), true
			}
			return target.lookupVariable(name)
		},
		reportMissing: func(variable decode.UnevaluatedBlock) {
			p.Errorf(variable.Range, diag.NoValueForVariable,
				"Nothing sets %q. Give it a default, set it in the target's variables, "+
					"or pass --var %[1]s=..., --var-file or HOWDAH_VAR_%[1]s.", variable.Name())
		},
	}
}

// redactDiagnostics removes the details and excerpts of a file's diagnostics, which may quote a sensitive value.
func (p *Project) redactDiagnostics(file string, diagnostics hcl.Diagnostics) {
	p.Files.Sources.Store(file, nil)
	for _, d := range diagnostics {
		if d.Subject != nil {
			d.Detail = `Text needs quotes, and in them \ and " need a backslash. No more is shown, since this file ` +
				`may contain a sensitive value.`
		}
	}
}

// isVarFile reports whether a file of the project was named with --var-file, and so is not configuration.
func (p *Project) isVarFile(name string) bool {
	return slices.ContainsFunc(p.input.VarFiles, func(file string) bool {
		return filepath.Clean(p.Files.Tree.AbsolutePath(filepath.ToSlash(file))) == p.Files.Tree.AbsolutePath(name)
	})
}

// parseInput parses a value from --var or the environment: literally for a primitive type, and otherwise as HCL.
func (p *Project) parseInput(text string, expectedType cty.Type, origin string) variableValue {
	input := variableValue{value: cty.StringVal(text), origin: origin}
	if expectedType.IsPrimitiveType() || expectedType == cty.DynamicPseudoType {
		return input
	}
	// The text may be sensitive, so only the summaries of its errors are shown.
	var collector diag.Collector
	scope := eval.NewScope(&collector, p.Files, ".").AsInput()
	scope.Sources = &syntax.Sources{}
	expr, diagnostics := scope.Sources.ParseExpression(origin, []byte(text))
	collector.Add(diagnostics...)
	if !collector.HasErrors() {
		input.value = scope.Evaluate(expr)
	}
	if collector.HasErrors() {
		p.Errorf(diag.NoRange, diag.InvalidValueForVariable,
			`%s takes HCL, such as ["a", "b"] or { k = "v" }, and this is not that: %s.`,
			origin, strings.ToLower(collector.Sorted()[0].Summary))
		input.value = cty.DynamicVal
	}
	return input
}

func (p *Project) readVarFile(collector *diag.Collector, name string) map[string]variableValue {
	text, err := p.Files.Tree.ReadText(name, schema.MaxBlockBytes)
	if err != nil {
		collector.Errorf(diag.NoRange, diag.UnreadableFile, "--var-file: %s", diag.FormatSentence(err))
		return nil
	}
	if strings.EqualFold(path.Ext(name), ".json") {
		return p.readJSONVarFile(collector, name, text)
	}
	body, diagnostics := p.Files.Sources.ParseFile(name, text)
	collector.Add(diagnostics...)
	if diagnostics.HasErrors() {
		return nil
	}
	for _, block := range body.Blocks {
		collector.Errorf(block.DefRange(), diag.UnknownBlock, "A var file contains only lines such as NAME = VALUE.")
	}
	values := map[string]variableValue{}
	scope := eval.NewScope(collector, p.Files, path.Dir(name)).AsInput()
	for variable, attribute := range body.Attributes {
		values[variable] = variableValue{value: scope.Evaluate(attribute.Expr), source: attribute.SrcRange}
	}
	return values
}

// exceedsNesting reports whether JSON text is nested more than schema.MaxNesting deep. HCL's JSON parser has no limit.
func exceedsNesting(text []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= schema.MaxNesting {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func (p *Project) readJSONVarFile(collector *diag.Collector, name string, text []byte) map[string]variableValue {
	p.Files.Sources.Store(name, text)
	if exceedsNesting(text) {
		collector.Errorf(diag.NoRange, diag.LimitExceeded, "%s is nested more than %d deep.", name, schema.MaxNesting)
		return nil
	}
	file, diagnostics := hcljson.Parse(text, name)
	if diagnostics.HasErrors() {
		// The parser does not recover, so the other errors follow from the first.
		collector.Add(diagnostics[0])
		return nil
	}
	attributes, diagnostics := file.Body.JustAttributes()
	collector.Add(diagnostics...)
	values := map[string]variableValue{}
	for variable, attribute := range attributes {
		value, diagnostics := attribute.Expr.Value(nil)
		collector.Add(diagnostics...)
		if err := eval.CheckLimits(value); err != nil {
			collector.Errorf(attribute.NameRange, diag.LimitExceeded, "%s", err)
			value = cty.DynamicVal
		}
		source := attribute.Expr.Range()
		eval.NewScope(collector, p.Files, ".").RecordNumbers(string(source.SliceBytes(text)), value, eval.ParseNumber,
			source)
		values[variable] = variableValue{value: value, source: attribute.Range}
	}
	return values
}
