package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/schema/release"
)

// move is a moved block. Either address may name a module, or all instances of a block.
type move struct {
	from, to string
	source   hcl.Range
}

// addressPattern matches an address, and captures the type of block that it names.
var addressPattern = func() *regexp.Regexp {
	const name = `\.[\pL\pN_-]+(?:\["(?:[^"\\]|\\.)*"\])?`
	return regexp.MustCompile(`^(?:module` + name + `\.)*(module|design|workflow|coordinator|bundle)` + name + `$`)
}()

// parseAddress returns an address without resolving it, since the old one no longer exists.
func (m *Module) parseAddress(expr hclsyntax.Expression) (address, kind string) {
	if expr == nil {
		return "", ""
	}
	traversal, _ := hcl.AbsTraversalForExpr(expr)
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			address += step.Name
		case hcl.TraverseAttr:
			address += "." + step.Name
		case hcl.TraverseIndex:
			address += "["
			if step.Key.Type() == cty.String {
				address += fmt.Sprintf("%q]", step.Key.AsString())
			}
		}
	}
	parts := addressPattern.FindStringSubmatch(address)
	if parts == nil {
		m.project.Errorf(expr.Range(), diag.InvalidAddress,
			`An address is required, without quotes: such as coordinator.NAME, workflow.NAME["key"] or module.NAME.`)
		return "", ""
	}
	return m.addressPrefix + address, parts[1]
}

func (p *Project) readMoves() (moves []move) {
	for _, m := range p.modules {
		for _, block := range m.listBlocks("moved") {
			from, fromKind := m.parseAddress(block.RequiredExpr("from"))
			to, toKind := m.parseAddress(block.RequiredExpr("to"))
			same := slices.IndexFunc(moves, func(other move) bool { return other.from == from })
			isWorkflow := func(kind string) bool { return kind == "design" || kind == "workflow" }
			switch {
			case from == "" || to == "":
			case fromKind != toKind && (!isWorkflow(fromKind) || !isWorkflow(toKind)):
				p.Errorf(block.Range, diag.InvalidMove, "A %s cannot become a %s.", fromKind, toKind)
			case same >= 0:
				p.Errorf(block.Range, diag.InvalidMove, "%s is moved at %s too. Keep one.", from,
					diag.FormatLocation(moves[same].source))
			default:
				moves = append(moves, move{from, to, block.Range})
			}
		}
	}
	return moves
}

// AddMoves records in compiled each application's former addresses, and follows chains of moves.
func (p *Project) AddMoves(compiled *release.Release) {
	moves := p.readMoves()
	used := make([]bool, len(moves))
	for _, app := range compiled.Applications {
		seen := map[release.Address]bool{}
		// A move is followed once on each path, since its old address may be within its new one.
		var trace func(address release.Address, followed []int)
		trace = func(address release.Address, followed []int) {
			for i, m := range moves {
				if !address.IsWithin(m.to) || slices.Contains(followed, i) {
					continue
				}
				from := release.Address(m.from + strings.TrimPrefix(string(address), m.to))
				used[i] = true
				if seen[from] {
					continue
				}
				seen[from] = true
				if compiled.Application(from) != nil {
					p.Errorf(m.source, diag.InvalidMove,
						"%s is still declared, so it cannot have become %s. Remove its block, or this one.", from,
						app.Address)
				}
				compiled.Moves = append(compiled.Moves, release.Move{From: from, To: app.Address})
				trace(from, append(slices.Clip(followed), i))
			}
		}
		trace(app.Address, nil)
	}
	for i, m := range moves {
		if !used[i] && !p.HasErrors() && !p.declaresForEach(m.to) {
			var addresses []string
			for _, address := range compiled.Addresses() {
				addresses = append(addresses, string(address))
			}
			p.Errorf(m.source, diag.InvalidMove, "There is no %s.%s If it has been removed, remove this block too.",
				m.to, diag.Suggest(m.to, addresses))
		}
	}
}

// declaresForEach reports whether an address names a block that, for this target, has no such instance.
func (p *Project) declaresForEach(address string) bool {
	return slices.ContainsFunc(p.modules, func(m *Module) bool {
		rest, inside := strings.CutPrefix(address, m.addressPrefix)
		kind, name, _ := strings.Cut(rest, ".")
		return inside && slices.ContainsFunc(m.listBlocks(kind), func(block decode.UnevaluatedBlock) bool {
			return block.Expr("for_each") != nil && (name == block.Name() || strings.HasPrefix(name, block.Name()+"["))
		})
	})
}

// AddAdoptions records the adopt blocks in the jobs of compiled.
func (p *Project) AddAdoptions(compiled *release.Release) {
	adopted := map[string]hcl.Range{}
	for _, m := range p.modules {
		for _, block := range m.listBlocks("adopt") {
			body, to := block.Evaluate(), block.RequiredExpr("to")
			if block.RequiredExpr("id") == nil || to == nil {
				continue
			}
			value, id := block.Scope.Evaluate(to), strings.TrimSpace(body.String("id"))
			app, isApplication := eval.AsObject[*Application](value)
			if value.IsKnown() && (!isApplication || !app.Kind.IsScheduled()) {
				p.Errorf(to.Range(), diag.WrongType,
					"A reference such as coordinator.NAME or bundle.NAME is required, without quotes, and this is %s.",
					eval.Describe(value))
			}
			if !isApplication || !app.Kind.IsScheduled() || !body.HasValid("id") {
				continue
			}
			if kind, jobID, _ := release.ParseJobID(id); kind != app.Kind || jobID != id {
				p.Errorf(body.RangeOf("id"), diag.InvalidValue,
					"%q is not the id of a %s job, which looks like 0000042-270101000000000-oozie-oozi-%s.", id,
					app.Kind, strings.ToUpper(string(app.Kind[:1])))
			}
			for _, key := range []string{id, string(app.Address)} {
				if first, isDuplicate := adopted[key]; isDuplicate {
					p.Errorf(block.Range, diag.DuplicateBlock, "The adopt block at %s names %s too. Keep one.",
						diag.FormatLocation(first), key)
				}
				adopted[key] = block.Range
			}
			if application := compiled.Application(app.Address); application != nil && application.Job != nil {
				application.Job.Adopt = id
			}
		}
	}
}
