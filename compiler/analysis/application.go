// Package analysis turns an application's block into the model: it evaluates the settings, resolves references, binds
// arguments to params, and orders the steps.
package analysis

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Analyzer analyzes the applications of one project. It is safe for concurrent use.
type Analyzer struct {
	project *config.Project
	// datasets has those of the project's modules.
	datasets map[*config.Dataset]*model.Dataset
}

// New returns the analyzer of a loaded project, and analyzes the datasets of its modules.
func New(project *config.Project) *Analyzer {
	analyzer := &Analyzer{project: project, datasets: make(map[*config.Dataset]*model.Dataset, len(project.Datasets))}
	for _, dataset := range project.Datasets {
		analyzer.datasets[dataset] = analyzeDataset(project.Collector, project.Target, dataset)
	}
	return analyzer
}

// Dataset returns the model of one of the project's datasets.
func (a *Analyzer) Dataset(dataset *config.Dataset) *model.Dataset { return a.datasets[dataset] }

// CalleeResolver returns the signature of an application that is called at a source range, or nil after an error.
type CalleeResolver func(callee *config.Application, reference hcl.Range) *model.Signature

// Result is an analyzed application.
type Result struct {
	Model *model.Application
	// Diagnostics is the application's own collector, for the later stages too.
	Diagnostics *diag.Collector
	// Validators run the validation blocks of the params that have any, by the params' keys.
	Validators map[string]func(value string) error
}

// application is the state of the analysis of one application.
type application struct {
	*diag.Collector
	analyzer      *Analyzer
	declaration   *config.Application
	target        *release.Target
	resolveCallee CalleeResolver

	model *model.Application
	// block is the application's, in a scope with its params and locals, and body is its settings.
	block decode.UnevaluatedBlock
	body  *decode.Body
	// tables are evaluated in full at the end, since a workflow's locals may refer to its steps.
	tables     []*config.SymbolTable
	validators map[string]func(string) error
}

// Analyze returns the model of an application, which is incomplete if there are errors.
func (a *Analyzer) Analyze(declaration *config.Application, resolveCallee CalleeResolver) Result {
	block := declaration.ParseBlock()
	verbatim, downgraded := block.EvaluateSetting("verbatim").Bool("verbatim", false), diag.NoRange
	if verbatim {
		downgraded = hcl.RangeOver(block.Range, block.Source.SrcRange)
	}
	app := &application{
		Collector: a.project.NewChild(downgraded), analyzer: a, declaration: declaration, target: a.project.Target,
		resolveCallee: resolveCallee,
	}
	block = block.WithScope(block.Scope.WithCollector(app.Collector))
	block.Scope.Verbatim = verbatim
	switch declaration.Kind {
	case release.KindCoordinator:
		app.analyzeCoordinator(block)
	case release.KindBundle:
		app.analyzeBundle(block)
	case release.KindDesign:
		app.analyzeDesign(block)
	default:
		app.analyzeWorkflow(block)
	}
	return Result{app.model, app.Collector, app.validators}
}

// evaluateRemaining finds the errors in locals and credentials that nothing has read.
func (a *application) evaluateRemaining() {
	for _, table := range a.tables {
		table.EvaluateAll()
	}
}

// localScope is a block with the symbols that it declares.
type localScope struct {
	block       decode.UnevaluatedBlock
	params      []*model.Param
	credentials []*model.Block
}

// enterScope declares the params, locals and credentials of a block of the module home. bind returns the value of each
// param within the block.
func (a *application) enterScope(
	block decode.UnevaluatedBlock, home *config.Module, bind func(*model.Param, decode.UnevaluatedBlock) cty.Value,
) *localScope {
	var stack config.EvaluationStack
	params := stack.NewTable(a.Collector, "param", "param", nil)
	locals := stack.NewTable(a.Collector, "local", "local value", home.Table("local"))
	credentials := stack.NewTable(a.Collector, "credential", "credential", home.Table("credential"))
	scope := block.Scope.With("param", params.Value()).With("local", locals.Value()).
		With("credential", credentials.Value())
	local := &localScope{block: block.WithScope(scope)}
	locals.DeclareLocals(local.block.Nested("locals"))
	for _, nested := range local.block.Nested("credential") {
		credential := &config.Credential{Block: &model.Block{}}
		if credentials.Declare(nested.Name(), nested.Range, func() cty.Value {
			*credential.Block = *nested.Evaluate().Block
			return eval.ObjectVal(credential)
		}) {
			local.credentials = append(local.credentials, credential.Block)
		}
	}
	for _, nested := range local.block.Nested("param") {
		param := &model.Param{}
		if params.Declare(nested.Name(), nested.Range, func() cty.Value {
			*param = analyzeParam(nested)
			return bind(param, nested)
		}) {
			local.params = append(local.params, param)
		}
	}
	params.EvaluateAll()
	a.tables = append(a.tables, locals, credentials)
	return local
}

// enterOwnScope is enterScope for the application's own block.
func (a *application) enterOwnScope(block decode.UnevaluatedBlock) *localScope {
	return a.enterScope(block, a.declaration.Module, a.bindOwnParam)
}

// analyzeHeader evaluates the application's block, and creates the model with what all kinds of application have.
func (a *application) analyzeHeader(local *localScope) {
	declaration := a.declaration
	a.block = local.block
	a.body = declaration.Module.Defaults.Apply(a.block)
	a.model = &model.Application{
		Signature: &model.Signature{
			Address: declaration.Address, Kind: declaration.Kind, Shared: a.body.Bool("shared", true),
			Params:       local.params,
			InstanceName: config.FormatInstanceName(declaration.Instance),
		},
		Block: a.body.Block, ModuleDirectory: a.block.Scope.Dir, Credentials: local.credentials,
		Description: readDescription(a.Collector, a.body.Block), Owner: a.body.String("owner"),
		Layout:     config.ReadLayout(a.Collector, a.body.Block, a.analyzer.project.Layout),
		Properties: map[string]model.Value{},
	}
	a.model.Name = a.readName()
	a.model.DefinitionPath, a.model.PropertiesPath = a.readDefinitionPath(), a.readPropertiesPath()
	if !a.body.Verbatim {
		// These come from the target, so they have no source range.
		a.model.Properties[schema.NameNodeProperty] = model.NewText(a.target.NameNode, diag.NoRange)
		a.model.Properties[schema.ResourceManagerProperty] = model.NewText(a.target.ResourceManager, diag.NoRange)
	}
	a.readJobProperties(a.body.Block)
	a.readNotifyURL()
	a.checkParamKeys()
}

func readDescription(diagnostics *diag.Collector, block *model.Block) string {
	description := strings.TrimSpace(block.String("description"))
	if err := xmltree.CheckText(description); err != nil {
		diagnostics.ReportError(block.RangeOf("description"), diag.UnsupportedText, err)
	}
	return description
}

func (a *application) readName() model.Value {
	name := a.body.Value("name")
	if !name.IsSet() {
		segments := []string{a.model.InstanceName}
		for _, key := range a.declaration.Module.Keys {
			segments = append(segments, config.SanitizeKey(key))
		}
		name = model.NewText(strings.Join(segments, "-"), a.body.Range)
	}
	name = name.With(el.Text(a.target.NamePrefix), name.Expr)
	if text, known := name.Static(); known && !model.IsValidJobName(text) {
		a.Errorf(name.Range, diag.InvalidName,
			"An application's name has 1 to %d bytes on one line, and no ; or =, with which Oozie could not search "+
				"for it.", model.MaxNameBytes)
	}
	return name
}

func (a *application) readDefinitionPath() string {
	fileName := model.DefaultFileName(a.model.Kind)
	kindDirectory := strings.TrimSuffix(fileName, ".xml") + "s"
	defaultPath := path.Join(kindDirectory, path.Join(a.declaration.Module.PathSegments...), a.model.InstanceName,
		fileName)
	value := a.body.Value("path")
	if !value.IsSet() {
		if err := model.CheckDeployedPath(defaultPath); err != nil && decode.CheckName(a.block.Name()) == nil {
			a.ReportError(a.body.Range, diag.InvalidPath, err)
		}
		return defaultPath
	}
	declared := path.Clean(value.String())
	if value.Verbatim {
		// The document may have any name that HDFS accepts.
		if !model.CanKeepPath(declared) || declared == "." || strings.HasSuffix(value.String(), "/") {
			a.Errorf(value.Range, diag.InvalidPath,
				"With verbatim, path names the document itself, relative to the target's root.")
		}
		return declared
	}
	if !strings.HasSuffix(declared, ".xml") {
		declared = path.Join(declared, fileName)
	}
	first, _, _ := strings.Cut(declared, "/")
	switch err := model.CheckDeployedPath(declared); {
	case first == "" || first == ".." || value.Scheme() != "":
		a.Errorf(value.Range, diag.InvalidPath,
			"An application's path is relative to the target's root, and stays under it.")
	case first == release.StateDir || first == release.ContentDir && a.model.Layout == release.Pinned:
		a.Errorf(value.Range, diag.InvalidPath, "%s under the root is Howdah's own. Choose another directory.", first)
	case err != nil:
		a.ReportError(value.Range, diag.InvalidPath, err)
	default:
		return declared
	}
	return defaultPath
}

func (a *application) readPropertiesPath() string {
	value := a.body.Value("properties_path")
	if !value.IsSet() {
		return ""
	}
	declared := path.Clean(value.String())
	isInContentDir := strings.HasPrefix(declared, release.ContentDir+"/") && a.model.Layout == release.Pinned
	if !model.CanKeepPath(declared) || isInContentDir || path.Ext(declared) != ".properties" {
		a.Errorf(value.Range, diag.InvalidPath,
			"properties_path must end in .properties, be relative to the target's root, and be outside Howdah's own "+
				"directories; %q is not.", value.String())
	}
	return declared
}

// rejectSetting reports an error if block declares the named setting. hint starts with a space.
func (a *application) rejectSetting(block decode.UnevaluatedBlock, name, hint string) {
	if attribute := block.Source.Attributes[name]; attribute != nil {
		a.Errorf(attribute.NameRange, diag.MisplacedSetting, "%q cannot be set here.%s", name, hint)
	}
}
