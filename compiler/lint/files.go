package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// resolveFiles returns the files that the settings of action name. Lowering reports their errors.
func (p pass) resolveFiles(action *model.Action, use artifact.Use, settings ...string) []artifact.File {
	var values []model.Value
	for _, name := range settings {
		values = append(append(values, action.Value(name)), action.List(name)...)
	}
	if use == artifact.Library && p.app.Workflow != nil {
		values = append(values, p.app.Block.List("libs")...)
	}
	var files []artifact.File
	for _, value := range values {
		if value.IsSet() {
			files = append(files,
				artifact.Resolver{Collector: &diag.Collector{}, Tree: p.linter.Tree}.Resolve(value, use)...)
		}
	}
	return files
}

var programExtensions = []string{".sh", ".py", ".pl", ".rb", ".R", ".jar", ".hql", ".sql", ".pig"}

// checkUnshippedPrograms finds a program of the repository that a command names, and that is not shipped at that path.
func checkUnshippedPrograms(p pass, action *model.Action) {
	var commands []model.Value
	switch action.Type() {
	case "shell":
		commands = append([]model.Value{action.Value("command")}, action.List("args")...)
	case "streaming":
		commands = []model.Value{action.Value("mapper"), action.Value("reducer")}
	case "spark":
		commands = action.List("spark_opts")
	}
	for _, command := range commands {
		for word := range strings.FieldsFuncSeq(command.String(), func(r rune) bool { return r == ' ' || r == ',' }) {
			if !slices.Contains(programExtensions, path.Ext(word)) || path.IsAbs(word) ||
				!p.linter.Tree.IsFile(source.Resolve(command.Directory, word)) {
				continue
			}
			firstSegment, _, _ := strings.Cut(path.Clean(word), "/")
			files := append(p.resolveFiles(action, artifact.PlainFile, "script", "files", "archives"),
				p.resolveFiles(action, artifact.Library, "jar", "libs")...)
			if !slices.ContainsFunc(files, func(file artifact.File) bool { return file.Name == firstSegment }) {
				p.Warnf(command.Range, diag.FileNotShipped,
					"%s is a file of the repository, and the job will not find it by that path. List it in files, "+
						"and write %s here.", word, path.Base(word))
			}
		}
	}
}

// versionedJarPattern captures a jar's library name, and the classifier that may follow its version.
var versionedJarPattern = regexp.MustCompile(`^(.+?)-\d+(?:\.\d+)+(?:-SNAPSHOT)?(.*)\.jar$`)

func checkLibraryVersions(p pass, action *model.Action) {
	spec := schema.LookupAction(action.Type())
	if spec == nil || !spec.Launcher || !action.Has("libs") && !p.app.Block.Has("libs") {
		return
	}
	type library struct{ name, classifier string }
	fileNames := map[library]string{}
	for _, jar := range p.resolveFiles(action, artifact.Library, "jar", "libs") {
		match := versionedJarPattern.FindStringSubmatch(jar.Name)
		if match == nil || jar.Shipped == nil {
			continue
		}
		key := library{match[1], match[2]}
		if other, found := fileNames[key]; found && other != jar.Name {
			p.Warnf(jar.Path.Range, diag.TwoVersionsOfOneLibrary,
				"%s and %s are both on the class path, so the job may run either. Remove one.", other, jar.Name)
		}
		fileNames[key] = jar.Name
	}
}

// scriptDialect says how a tool's scripts use and define their parameters.
type scriptDialect struct {
	// use and definition capture a parameter's name. After include, a parameter may be defined anywhere.
	use, definition, include *regexp.Regexp
}

var (
	hiveDialect = &scriptDialect{
		use:        regexp.MustCompile(`\$\{(?:hivevar:)?(\w+)\}`),
		definition: regexp.MustCompile(`(?i)\bset\s+(?:\w+:)?(\w+)\s*=`),
		include:    regexp.MustCompile(`(?im)^\s*(?:source|!run)\s`),
	}
	pigDialect = &scriptDialect{
		use:        regexp.MustCompile(`(?:^|[^\\\w])\$\{?(_*[A-Za-z]\w*)`),
		definition: regexp.MustCompile(`(?i)%(?:declare|default)\s+(\w+)`),
		include:    regexp.MustCompile(`(?i)\b(?:import|returns)\s`),
	}
	scriptDialects       = map[string]*scriptDialect{"hive": hiveDialect, "hive2": hiveDialect, "pig": pigDialect}
	scriptCommentPattern = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)`)
)

type scriptKey struct {
	dialect *scriptDialect
	digest  release.Digest
}

// listUndefined returns the parameters that script uses and does not define.
func (d *scriptDialect) listUndefined(script string) []string {
	if !strings.Contains(script, "$") || d.include.MatchString(script) {
		return nil
	}
	isSeen := map[string]bool{}
	for _, match := range d.definition.FindAllStringSubmatch(script, -1) {
		isSeen[match[1]] = true
	}
	var names []string
	for _, match := range d.use.FindAllStringSubmatch(scriptCommentPattern.ReplaceAllString(script, ""), -1) {
		if !isSeen[match[1]] {
			names, isSeen[match[1]] = append(names, match[1]), true
		}
	}
	return names
}

// checkScriptParameters finds the parameters of a shipped script that get no value.
func checkScriptParameters(p pass, action *model.Action) {
	// A larger file is not written by hand.
	const maxScriptBytes = 1 << 20
	dialect := scriptDialects[action.Type()]
	// Arguments may name a file of parameters.
	if dialect == nil || action.Has("args") || action.IsInvalid("script_params") {
		return
	}
	for _, script := range p.resolveFiles(action, artifact.PlainFile, "script") {
		if script.Shipped == nil || script.Shipped.Size > maxScriptBytes {
			continue
		}
		// A file that cannot be read again is reported when it is deployed.
		names, _ := p.linter.scriptParameters.Load(scriptKey{dialect, script.Shipped.Digest}, func() ([]string, error) {
			content, err := release.ReadContent(script.Shipped.Content)
			return dialect.listUndefined(string(content)), err
		})
		for _, name := range names {
			isProvided := model.IndexOfKey(action.Map("script_params"), name) >= 0 ||
				model.IndexOfKey(action.Map("properties"), name) >= 0
			if !isProvided && !strings.Contains(action.String("jdbc_url"), name+"=") {
				p.Warnf(action.RangeOf("script"), diag.ScriptParameterWithoutValue,
					"%s uses the parameter %s, and script_params does not set it. Add it there.", script.Name, name)
			}
		}
	}
}
