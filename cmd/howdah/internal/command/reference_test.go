package command

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

// TestGeneratedPagesAreCurrent compares two pages of the manual with the text generated from the code. `make docs`
// rewrites them.
func TestGeneratedPagesAreCurrent(t *testing.T) {
	pages := map[string]string{"reference.md": renderLanguageReference(), "commands.md": renderCommandReference()}
	for name, expected := range pages {
		name = "../../../../docs/" + name
		if *update {
			if err := os.WriteFile(name, []byte(expected), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(name); string(got) != expected {
			t.Errorf("%s is out of date; run `make docs`", name)
		}
	}
}

type manualPage struct {
	strings.Builder
	// described contains each block that has a section, by its type and settings.
	described map[string]bool
}

func (p *manualPage) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (p *manualPage) writeRow(cells ...string) {
	for _, cell := range cells {
		p.printf("| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	p.printf("|\n")
}

func (p *manualPage) writeTableHeader(headings ...string) {
	p.writeRow(headings...)
	p.printf("%s|\n", strings.Repeat("|---", len(headings)))
}

func (p *manualPage) writeSettings(settings []schema.Setting) {
	if len(settings) == 0 {
		return
	}
	p.writeTableHeader("Setting", "Type", "")
	for _, setting := range settings {
		kind := setting.Type.String()
		if setting.Flags&schema.OrString != 0 {
			kind += " or string"
		}
		if setting.Flags&schema.RunTime != 0 {
			kind += " ⏱"
		}
		if setting.Flags&schema.Required != 0 {
			kind += ", required"
		}
		p.writeRow("`"+setting.Name+"`", kind, setting.Doc)
	}
	p.printf("\n")
}

func isCommonSetting(setting schema.Setting) bool {
	return slices.Contains(schema.CommonSettings, setting)
}

func formatCodeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

// writeBlock describes block, and then its nested blocks that have no section yet.
func (p *manualPage) writeBlock(block *schema.Block, level int) {
	id := fmt.Sprint(block.Type, block.Variant, block.Doc, block.Settings)
	if p.described[id] {
		return
	}
	p.described[id] = true
	header := block.Title()
	for _, label := range block.Labels {
		header += fmt.Sprintf(" %q", label)
	}
	p.printf("%s `%s`\n\n%s\n\n", strings.Repeat("#", level), header, block.Doc)
	settings, blocks := block.Settings, block.Blocks
	var distinctVariants []*schema.Block
	if block.Variants != nil {
		// The custom action's variant, minus that action's own settings, has the settings common to all variants.
		custom := schema.LookupAction("custom")
		plain := block.SelectVariant(append([]string{custom.Name}, block.Labels[1:]...))
		if plain != nil {
			p.printf("TYPE is one of the [action types](#action-types), whose settings it takes.\n\n")
			settings = slices.DeleteFunc(slices.Clone(plain.Settings), func(s schema.Setting) bool {
				return isCommonSetting(s) || slices.Contains(custom.Settings, s)
			})
			blocks = slices.DeleteFunc(slices.Clone(plain.Blocks), func(b *schema.Block) bool {
				return slices.Contains(schema.CommonBlocks, b)
			})
		}
		distinctVariants = slices.DeleteFunc(slices.Clone(block.Variants), func(b *schema.Block) bool {
			return schema.LookupAction(b.Variant) != nil
		})
	}
	own := slices.DeleteFunc(slices.Clone(settings), func(s schema.Setting) bool {
		return slices.Contains(schema.ApplicationSettings, s)
	})
	if len(settings)-len(own) == len(schema.ApplicationSettings) {
		p.printf("It takes the [settings of every application](#every-application).\n\n")
		settings = own
	}
	p.writeSettings(settings)
	p.writeNestedBlocks(blocks, level)
	for _, variant := range distinctVariants {
		trimmed := *variant
		trimmed.Settings = slices.DeleteFunc(slices.Clone(variant.Settings), func(s schema.Setting) bool {
			return slices.Contains(settings, s)
		})
		p.writeBlock(&trimmed, level+1)
	}
}

func (p *manualPage) writeNestedBlocks(blocks []*schema.Block, level int) {
	var names []string
	for _, nested := range blocks {
		names = append(names, nested.Type)
	}
	if names != nil {
		p.printf("Blocks: %s.\n\n", formatCodeList(names))
	}
	for _, nested := range blocks {
		if !slices.Contains(schema.File.Blocks, nested) && !slices.Contains(schema.CommonBlocks, nested) {
			p.writeBlock(nested, min(level+1, 4))
		}
	}
}

func renderLanguageReference() string {
	p := &manualPage{described: map[string]bool{}}
	p.printf("# Language reference\n\n<!-- Generated from schema/ by `make docs`. -->\n\n")
	p.printf("A setting marked ⏱ takes [run-time values](language.md#compile-time-and-run-time). A duration is whole minutes: `90`, " +
		"`\"1h30m\"`, `\"2d\"`.\n\n")
	p.printf("[Blocks](#blocks) · [Action types](#action-types) · [Functions](#functions)\n\n## Blocks\n\n### Every " +
		"application\n\n")
	p.printf("Designs, workflows, coordinators and bundles take these.\n\n")
	p.writeSettings(schema.ApplicationSettings)
	p.writeNestedBlocks(schema.ApplicationBlocks, 3)
	for _, block := range schema.File.Blocks {
		p.writeBlock(block, 3)
	}
	p.writeBlock(schema.Run, 3)
	p.printf("## Action types\n\n### Common settings\n\nEach type lists the ones that Oozie allows it.\n\n")
	p.writeSettings(schema.CommonSettings)
	for _, block := range schema.CommonBlocks {
		p.writeBlock(block, 4)
	}
	for _, action := range schema.Actions {
		p.printf("### %s\n\n%s", action.Name, action.Doc)
		if action.Since != 0 {
			p.printf(" From Oozie %s.", action.Since)
		}
		p.printf(" Common: %s.\n\n", formatCodeList(action.Common))
		p.writeSettings(action.Settings)
		p.writeNestedBlocks(action.Blocks, 3)
	}
	p.writeFunctions()
	return p.String()
}

func (p *manualPage) writeFunctions() {
	own := [][2]string{
		{"ship(path)", "Ships a file of the repository, and gives its URI."},
		{"inline_file(name, text)", "Ships text as a file."},
		{"app_file(path)", "Names a file that something else puts in the application's directory."},
		{"glob(value)", "In a path that is deleted, moved or changed recursively: says that the value may be a pattern."},
		{"literal(text)", "Says that text which looks like an expression is meant as text."},
		{"el(text)", "An expression in Oozie's own language, without its braces."},
		{"nominal_time(format)", "In a coordinator: the run's time in the coordinator's zone, in a Java pattern."},
	}
	p.printf("## Functions\n\n### When compiling\n\nAs in Terraform: %s.\n\n",
		formatCodeList(slices.DeleteFunc(eval.FunctionNames(), func(name string) bool {
			return strings.Contains(name, "::") || slices.ContainsFunc(own, func(f [2]string) bool {
				return strings.HasPrefix(f[0], name+"(")
			})
		})))
	p.writeTableHeader("Howdah's own", "")
	for _, f := range own {
		p.writeRow("`"+f[0]+"`", f[1])
	}
	p.printf("\n### When the job runs\n\nConstants: `el.` and one of %s.\n", formatCodeList(el.ConstantNames()))
	var groups []schema.ELContext
	for _, f := range schema.ELFunctions {
		if !slices.Contains(groups, f.Contexts) {
			groups = append(groups, f.Contexts)
		}
	}
	for _, group := range groups {
		p.printf("\nIn %s:\n\n", el.FormatContexts(group))
		p.writeTableHeader("Function", "Gives", "")
		for _, f := range schema.ELFunctions {
			if f.Contexts != group {
				continue
			}
			var params []string
			for _, param := range f.Params {
				params = append(params, param.String())
			}
			if f.Since != 0 {
				f.Doc += fmt.Sprintf(" From Oozie %s.", f.Since)
			}
			p.writeRow(fmt.Sprintf("`%s(%s)`", el.HCLName(f.Name), strings.Join(params, ", ")), f.Type.String(), f.Doc)
		}
	}
}

func renderCommandReference() string {
	p := &manualPage{}
	p.printf("# Commands\n\n<!-- Generated from the commands' help by `make docs`. -->\n\n" +
		"`howdah [-C DIR] COMMAND`. Flags work before and after arguments. The exit status is 0 for done, 1 for " +
		"failed, and 2 only for\n" +
		"`plan --detailed-exitcode` with changes. Results go to stdout; diagnostics and progress go to stderr. " +
		"Without a terminal nothing\n" +
		"prompts: the command fails and names the flag. An address is `design.x`, `workflow.x[\"key\"]`, " +
		"`module.m.coordinator.y`, or a bare\n" +
		"label where that is unique. `--format json` is described in [JSON](json.md).\n\n" +
		"Every command takes the first two of these, and those that read the project take all:\n\n")
	common := withProjectFlags(newCommonFlags()...)
	p.writeFlags(common)
	var describe func(prefix string, commands []*cli.Command)
	describe = func(prefix string, commands []*cli.Command) {
		for _, command := range commands {
			describe(prefix+command.Name+" ", command.Subcommands)
			if command.Action == nil {
				continue
			}
			text, example, _ := strings.Cut(command.Description, "Example:\n")
			p.printf("## `%s`\n\n%s\n\n", strings.TrimSpace(prefix+command.Name+" "+command.ArgsUsage),
				strings.TrimSpace(strings.ToUpper(command.Usage[:1])+command.Usage[1:]+". "+text))
			p.writeFlags(slices.DeleteFunc(command.VisibleFlags(), func(flag cli.Flag) bool {
				return slices.ContainsFunc(common, func(c cli.Flag) bool { return c.Names()[0] == flag.Names()[0] })
			}))
			p.printf("```sh\n%s\n```\n\n", strings.ReplaceAll(strings.TrimSpace(example), "\n  ", "\n"))
		}
	}
	describe("", newApp(&session{}).Commands)
	return strings.TrimSuffix(p.String(), "\n")
}

func (p *manualPage) writeFlags(flags []cli.Flag) {
	for _, flag := range flags {
		name, usage, _ := strings.Cut(flag.String(), "\t")
		name, _, repeats := strings.Cut(name, " [ ")
		p.printf("- `%s`: %s%s\n", name, usage, map[bool]string{true: "; may be repeated"}[repeats])
	}
	if len(flags) > 0 {
		p.printf("\n")
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	app := newApp(&session{})
	var check func(commands []*cli.Command)
	check = func(commands []*cli.Command) {
		for _, command := range commands {
			check(command.Subcommands)
			if command.Action == nil {
				continue
			}
			_, example, _ := strings.Cut(command.Description, "Example:\n")
			_, line, found := strings.Cut(example, "howdah ")
			line, _, _ = strings.Cut(line, "\n")
			if _, err := reorderArgs(app, strings.Fields("howdah "+line)); !found || err != nil {
				t.Errorf("%s: %q: %v", command.Name, example, err)
			}
		}
	}
	check(app.Commands)
}
