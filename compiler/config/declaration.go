package config

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Application is one instance of a design, workflow, coordinator or bundle block, before it is evaluated.
type Application struct {
	Module   *Module
	Instance decode.Instance
	Kind     release.Kind
	Address  release.Address
}

func (m *Module) newApplication(instance decode.Instance) cty.Value {
	application := &Application{
		Module: m, Instance: instance, Kind: release.Kind(instance.Schema.Type),
		Address: release.Address(m.formatAddress(instance)),
	}
	m.project.Applications = append(m.project.Applications, application)
	return eval.ObjectVal(application)
}

// ParseBlock returns the application's block with its whole body.
func (a *Application) ParseBlock() decode.UnevaluatedBlock {
	block := a.Instance.WithBlockLimit()
	block.Source = a.Module.project.parseBody(block.Source)
	return block
}

// Describe implements eval.Object.
func (a *Application) Describe() string { return string(a.Address) }

// Attr implements eval.Object.
func (a *Application) Attr(name string, _ hcl.Range) (cty.Value, error) {
	return cty.NilVal, fmt.Errorf("%s is a reference, and has no attribute %q; "+
		"use it as it is, and share values through locals", a.Address, name)
}

// Dataset is one evaluated instance of a dataset block.
type Dataset struct {
	Block                 *model.Block
	Address, InstanceName string
}

// NewDataset evaluates a dataset block of the module, or of one of its coordinators.
func (m *Module) NewDataset(instance decode.Instance) *Dataset {
	body := instance.WithScope(instance.Scope.With("instance", InstanceFields)).Evaluate()
	return &Dataset{Block: body.Block, Address: m.formatAddress(instance), InstanceName: FormatInstanceName(instance)}
}

func (m *Module) addDataset(instance decode.Instance) cty.Value {
	dataset := m.NewDataset(instance)
	m.project.Datasets = append(m.project.Datasets, dataset)
	return eval.ObjectVal(dataset)
}

// Describe implements eval.Object.
func (d *Dataset) Describe() string { return d.Address }

// Attr implements eval.Object.
func (d *Dataset) Attr(name string, _ hcl.Range) (cty.Value, error) {
	return cty.NilVal, fmt.Errorf("%s is a reference, and has no attribute %q; "+
		"the paths of its instances come from an input or output block", d.Address, name)
}

// InstanceFields is the value of `instance` in a dataset's uri.
var InstanceFields = func() cty.Value {
	table := new(EvaluationStack).NewTable(nil, "instance", "part of an instance's time", nil)
	for _, name := range []string{"year", "month", "day", "hour", "minute"} {
		padded := el.Var(strings.ToUpper(name))
		unpadded := &el.Binary{Op: el.Add, X: padded, Y: el.Number("0")}
		table.Declare(name, hcl.Range{}, func() cty.Value { return eval.RunTime(padded) })
		table.Declare(name+"_number", hcl.Range{}, func() cty.Value { return eval.RunTime(unpadded) })
	}
	table.EvaluateAll()
	return table.Value()
}()

// Credential is an evaluated credential block.
type Credential struct{ Block *model.Block }

// Describe implements eval.Object.
func (c *Credential) Describe() string { return "credential." + c.Block.Name() }

// Attr implements eval.Object.
func (c *Credential) Attr(name string, _ hcl.Range) (cty.Value, error) {
	return cty.NilVal,
		fmt.Errorf("%s has no attribute %q; list it as it is in an action's credentials", c.Describe(), name)
}

func (*Module) newCredential(instance decode.Instance) cty.Value {
	return eval.ObjectVal(&Credential{instance.Evaluate().Block})
}

// FormatInstanceName returns a block's label with its key, as a valid path segment.
func FormatInstanceName(instance decode.Instance) string {
	if !instance.HasKey {
		return instance.Name()
	}
	return instance.Name() + "-" + SanitizeKey(instance.Key)
}

// SanitizeKey returns a for_each key as part of a name. A key that it changes gains a digest, so that keys stay
// distinct.
func SanitizeKey(key string) string {
	const maxLength = 60
	sanitized := strings.Map(func(r rune) rune {
		if model.IsPathRune(r) && r != '=' {
			return r
		}
		return '_'
	}, key)
	if sanitized == key && len(key) <= maxLength && !strings.HasSuffix(key, ".xml") {
		return key
	}
	return sanitized[:min(len(sanitized), maxLength)] + "-" + string(release.Sum([]byte(key))[:8])
}
