package compiler

import (
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/release"
)

// GetRootScope returns the scope of the root module, which has no names if the project could not be read.
func (r *Result) GetRootScope() *eval.Scope { return r.compilation.GetRootScope() }

// IsSensitiveVariable reports whether the root module declares a variable as sensitive.
func (r *Result) IsSensitiveVariable(name string) bool {
	return r.compilation.IsSensitiveVariable(name)
}

// BuildModel returns the model of an application of the result's release. Models are not retained, so each call
// analyzes the application again.
func (r *Result) BuildModel(address release.Address) *model.Application {
	return r.compilation.analyze(r.compilation.units[address], nil).Model
}
