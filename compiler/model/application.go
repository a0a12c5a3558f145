package model

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Signature is what callers know of an application.
type Signature struct {
	Address release.Address
	Kind    release.Kind
	Shared  bool
	Params  []*Param
	// InstanceName is the block's label with its for_each key.
	InstanceName string
	// Name is the name in Oozie, with the target's prefix.
	Name Value
	// Secrets are the sensitive params of a coordinator's workflow to which the coordinator passes no value.
	Secrets []*Param
	// HasExternalReaders is true for a coordinator that has includes or starts a workflow outside the project.
	HasExternalReaders bool
}

// Application is one instance of a design, workflow, coordinator or bundle.
type Application struct {
	*Signature
	// Block has the application's own settings.
	Block *Block
	// ModuleDirectory is the resolved directory of the module that declares it.
	ModuleDirectory    string
	Description, Owner string
	Layout             release.Layout
	// DefinitionPath and PropertiesPath are relative to the target's root. PropertiesPath is "" for the default.
	DefinitionPath, PropertiesPath string
	// Properties are the job properties besides params and the application path.
	Properties map[string]Value
	// Credentials are the credential blocks declared in the application.
	Credentials []*Block

	// One of these is set, according to Kind.
	Design      *Action
	Workflow    *Workflow
	Coordinator *Coordinator
	Bundle      *Bundle
}

// FindParam returns the param whose job property is key, or nil.
func (s *Signature) FindParam(key string) *Param {
	if i := slices.IndexFunc(s.Params, func(p *Param) bool { return p.Key == key }); i >= 0 {
		return s.Params[i]
	}
	return nil
}

// ParamOf returns the param that the node expr reads, or nil.
func (s *Signature) ParamOf(expr el.Expr) *Param {
	switch expr := expr.(type) {
	case *el.Param:
		return s.FindParam(expr.Key)
	case el.Var:
		return s.FindParam(string(expr))
	}
	return nil
}

// IsSensitive reports whether value reads a sensitive param.
func (s *Signature) IsSensitive(value Value) bool {
	return AnyNode(value.Expr, func(node el.Expr) bool {
		p := s.ParamOf(node)
		return p != nil && p.Sensitive
	})
}

// Param is a declared param.
type Param struct {
	release.Param
	Range hcl.Range
	// DefaultValue is unset if there is no default, if it is empty, or if the application is verbatim.
	DefaultValue Value
	// HasConstantDefault is true if Default is the value that the job property has by default.
	HasConstantDefault bool
	// IsOptional is true if the job property may be absent, so that each read must supply the default.
	IsOptional bool
	// DeclaredDefault is the default in the document's <parameters>, or nil for none.
	DeclaredDefault *string
	// IsUndeclared keeps the param out of <parameters>.
	IsUndeclared bool
	// SubmittedValue is the value in job.properties, or nil for none.
	SubmittedValue *string
	IsInvalid      bool
}

// HasDefault reports whether the param has a default that is not empty.
func (p *Param) HasDefault() bool { return p.HasConstantDefault || p.DefaultValue.IsSet() }

// HasRunTimeDefault reports whether the param's default is known only at run time.
func (p *Param) HasRunTimeDefault() bool {
	return p.DefaultValue.IsSet() && !p.HasConstantDefault && !p.IsInvalid
}

var paramTypes = map[release.ParamType]schema.ELType{
	release.ParamString: schema.ELString, release.ParamNumber: schema.ELNumber, release.ParamBool: schema.ELBool,
}

// Reference returns the value of param.NAME at a source range.
func (p *Param) Reference(source hcl.Range) Value {
	node := &el.Param{Key: p.Key, ValueType: paramTypes[p.Type], Optional: p.IsOptional}
	value := Value{Expr: node, Range: source}
	if p.HasRunTimeDefault() {
		node.Default = p.DefaultValue.Expr
		value.RecordedParts = []pathguard.Part{pathguard.WithDefault(node, p.DefaultValue.Parts())}
	}
	return value
}

// Action is the action of a design or step. Its schema's variant is the action's type.
type Action struct {
	*Block
	// Label is that of the design or step.
	Label       string
	Credentials []CredentialReference
	// QueueIsProperty is true if the queue comes from the customary job property, which a submission can override.
	QueueIsProperty bool
}

// Type returns the action's type, such as "shell". That of a sub-workflow is "workflow".
func (a *Action) Type() string { return a.Schema.Variant }

// IsRetryIgnored reports whether a server never retries the action, whatever its retry block says.
func (a *Action) IsRetryIgnored(server release.Server) bool {
	return a.Type() == "email" && !slices.ContainsFunc(server.RetryCodes, func(code string) bool {
		return code == "ALL" || strings.HasPrefix(code, "EM")
	})
}

// Words returns a list setting that may be declared as one line of words.
func (b *Block) Words(name string) ([]Value, error) {
	if b.IsScalar(name) {
		return b.List(name)[0].SplitWords()
	}
	return b.List(name), nil
}

// SqoopArgs returns the arguments of a Sqoop action, from command or args.
func (b *Block) SqoopArgs() ([]Value, error) {
	words, err := b.Value("command").SplitWords()
	args := append(words, b.List("args")...)
	if len(args) > 0 && args[0].String() == "sqoop" {
		args = args[1:]
	}
	return args, err
}

// CredentialReference is either a credential block, or in a verbatim application, a name that need not be declared.
type CredentialReference struct {
	Block *Block
	Name  string
}

// Call is the start of another application, or the use of a design as a step.
type Call struct {
	// Range is that of the reference to the callee.
	Range hcl.Range
	// Callee is nil for an application outside the project.
	Callee *Signature
	// AppPath is the declared path. With a Callee it is used only while ResolvesTo is the callee's URI.
	AppPath    Value
	ResolvesTo string
	// IsBound is true if the values were bound to the callee's params as Arguments. Otherwise they are Properties.
	IsBound    bool
	Arguments  []Argument
	Properties []Entry
	// Secrets are the callee's sensitive params that get no value here, so that apply must provide one.
	Secrets []*Param
}

// Argument is the value of one of a callee's params.
type Argument struct {
	Param *Param
	Value
	// IsInherited is true if Oozie passes the value on by itself, so that the document need not.
	IsInherited bool
}

// IsAlwaysInherited reports whether Oozie passes a job property to a sub-workflow even without propagation.
func IsAlwaysInherited(key string) bool { return strings.HasPrefix(key, "oozie.") }

// LocationOf returns the start of a range as a release stores it.
func LocationOf(r hcl.Range) release.SourceLocation {
	return release.SourceLocation{File: r.Filename, Line: r.Start.Line}
}
