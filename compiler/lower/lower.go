// Package lower turns the model into what Oozie runs: typed definitions, job properties and deployed files.
package lower

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Environment is what all applications of a project are lowered with.
type Environment struct {
	Target  *release.Target
	Version schema.Version
	Tree    *source.Tree
	Callees Callees
}

// Callees provides the applications that a model's calls have been resolved to.
type Callees interface {
	// GetLowered returns the application as it is deployed at its own path.
	GetLowered(address release.Address) *Application
	// GetRelocated returns it lowered with Options.IsRelocated.
	GetRelocated(address release.Address) *Application
}

// Options are the inputs of Lower besides the model.
type Options struct {
	// Validators run the validation blocks of params, by the params' keys.
	Validators map[string]func(value string) error
	// IsRelocated stores the definition in a content directory, and not at the application's path.
	IsRelocated bool
}

// Application is a lowered application. That of a workflow keeps only the signature of its model.
type Application struct {
	*release.Application
	Signature *model.Signature
	// Document is the definition's XML.
	Document []byte

	declaration hcl.Range
	// params follow Signature.Params, and secrets Signature.Secrets.
	params, secrets []*param
	// properties are the job properties that it needs however it is started.
	properties     map[string]string
	propertiesPath string
	// isRelocatable is true if Document means the same in a content directory.
	isRelocatable bool
	// isPrivate is true if the definition is unshared, or contains values of an unshared application.
	isPrivate bool
	// depth counts the levels of sub-workflows below it.
	depth int
	// scheduled is nil unless it is a coordinator or bundle.
	scheduled *scheduled
}

// A builder lowers one application. It implements action.BuildContext.
type builder struct {
	*diag.Collector
	environment *Environment
	model       *model.Application
	result      *Application
	resolver    artifact.Resolver

	// Lower selects these once: the steps in normalize.go, or those in verbatim.go.
	nameNode        el.Expr
	resourceManager el.Expr
	prepareValue    func(model.Value, el.PrintContext) model.Value
	printExpr       func(el.Expr, el.PrintContext) (string, error)
	guardParts      func(value model.Value, constraints []pathguard.Constraint, usage string) []pathguard.Check
	encode          func(definition.Document) *xmltree.Element

	// baseDirectory is the directory under the root that contains the definition.
	baseDirectory string
	// usesOwnDirectory is true once the definition depends on being in the application's directory.
	usesOwnDirectory bool
	files            *artifact.Set
	credentials      []*model.Block
	actions          []action.Result
	// currentStep is the step whose values are being printed, or nil.
	currentStep *model.Step
}

// Lower returns the lowered application, which is incomplete if there are errors.
func (e *Environment) Lower(diagnostics *diag.Collector, app *model.Application, options Options) *Application {
	b := &builder{
		Collector: diagnostics, environment: e, model: app,
		baseDirectory: path.Dir(app.DefinitionPath), files: artifact.NewSet(diagnostics, app),
		resolver: artifact.Resolver{Collector: diagnostics, Tree: e.Tree, AllowUnrunnable: app.Block.Verbatim},
	}
	b.nameNode, b.prepareValue, b.printExpr = model.NameNode, b.restrictIntegerOperands, el.Print
	b.resourceManager, b.guardParts, b.encode = model.ResourceManager, b.buildChecks, b.encodeNormalized
	if app.Block.Verbatim {
		b.nameNode, b.prepareValue, b.printExpr = el.Text(e.Target.NameNode), b.inlineNameNode, el.PrintVerbatim
		b.resourceManager, b.guardParts, b.encode = el.Text(e.Target.ResourceManager), b.warnUnguarded, b.encodeVerbatim
	}
	if options.IsRelocated {
		b.baseDirectory = release.ContentDir + "/DIGEST"
	}
	b.initializeResult(options)
	b.shipAppFiles()

	document := b.lowerDocument()
	header := document.GetHeader()
	header.Comment, header.Parameters = app.Description, b.listParameters()
	header.Name = b.Print(app.Name, schema.InVariables, el.PlainText)
	root := b.encode(document)
	b.checkDocumentSize()
	if app.Kind.IsScheduled() {
		b.result.scheduled = newScheduled(app, root)
	}
	b.finishResult()
	return b.result
}

func (b *builder) initializeResult(options Options) {
	app := b.model
	b.result = &Application{
		Application: &release.Application{
			Address: app.Address, Kind: app.Kind, Type: app.Block.Schema.Variant, Name: app.Name.String(),
			Description: app.Description, Owner: app.Owner, Shared: app.Shared, Layout: app.Layout,
			Definition: app.DefinitionPath, Location: model.LocationOf(app.Block.Range),
		},
		Signature: app.Signature, declaration: app.Block.Range, isPrivate: !app.Shared,
		properties: make(map[string]string, len(app.Properties)+1), propertiesPath: app.PropertiesPath,
	}
	if _, known := app.Name.Static(); !known {
		// An error is reported when the name is printed for the document.
		printContext := el.PrintContext{Context: schema.InVariables, Version: b.Version()}
		b.result.Name, _ = b.printExpr(app.Name.Expr, printContext)
	}
	for key, value := range app.Properties {
		b.result.properties[key] = value.String()
	}
	for _, p := range app.Params {
		b.result.params = append(b.result.params,
			&param{Param: p, owner: b.result, validate: options.Validators[p.Key]})
	}
}

func (b *builder) lowerDocument() definition.Document {
	switch b.model.Kind {
	case release.KindCoordinator:
		return b.lowerCoordinator()
	case release.KindBundle:
		return b.lowerBundle()
	case release.KindDesign:
		return b.lowerDesign()
	default:
		return b.lowerWorkflow()
	}
}

// checkDocumentSize reports a workflow that exceeds the server's limit.
func (b *builder) checkDocumentSize() {
	size, limit := len(b.result.Document), b.Target().Server.MaxWorkflowBytes
	if !b.model.Kind.IsScheduled() && size > limit {
		b.Errorf(b.model.Block.Range, diag.WorkflowTooLarge,
			"This compiles to %d bytes, and Oozie rejects more than %d (E0736). Move steps to a sub-workflow, or "+
				"long text to a file; or if the site allows more, declare that in the target: server { "+
				"max_workflow_bytes = ... }.", size, limit)
	}
}

// finishResult completes the result once the document is known.
func (b *builder) finishResult() {
	result := b.result
	file := newGeneratedFile(result.Definition, release.RoleDefinition, result.Document, result.isPrivate)
	b.files.Add(file, result.declaration)
	result.Files = b.files.List()
	result.isRelocatable = !b.usesOwnDirectory && strings.Count(b.baseDirectory, "/") == 1
	for _, p := range result.params {
		result.Params = append(result.Params, p.describe())
	}
	slices.Sort(result.Uses)
	slices.Sort(result.Sharelibs)
	result.Uses, result.Sharelibs = slices.Compact(result.Uses), slices.Compact(result.Sharelibs)
	result.Properties = b.buildSubmission()
}

// Diagnostics implements action.BuildContext.
func (b *builder) Diagnostics() *diag.Collector { return b.Collector }

// Target implements action.BuildContext.
func (b *builder) Target() *release.Target { return b.environment.Target }

// GetDefaultResourceManager implements action.BuildContext.
func (b *builder) GetDefaultResourceManager() model.Value {
	if global := b.model.Block.Nested("global").Value("resource_manager"); global.IsSet() {
		return global
	}
	return model.Value{Expr: b.resourceManager, Range: b.model.Block.Range}
}

// Version implements action.BuildContext.
func (b *builder) Version() schema.Version { return b.environment.Version }
