package lower

import (
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
)

func (b *builder) lowerBundle() *definition.Bundle {
	printAttribute := func(value model.Value) string { return b.Print(value, schema.InBundle, el.Attribute) }
	bundle := &definition.Bundle{
		Namespace:   definition.BundleNamespace,
		KickOffTime: b.Print(b.model.Bundle.KickOff, schema.InBundle, el.ElementText),
	}
	for _, member := range b.model.Bundle.Members {
		appPath, properties := b.lowerCall(&member.Call)
		if member.Callee == nil || member.Callee.HasExternalReaders {
			properties = b.appendRunTimeDefaults(properties, schema.InBundle)
		}
		bundle.Members = append(bundle.Members, definition.Member{
			Name:          printAttribute(member.Name),
			Critical:      printAttribute(member.Block.Value("critical")),
			Enabled:       printAttribute(member.Block.Value("enabled")),
			AppPath:       b.Print(appPath, schema.InBundle, el.ElementText),
			Configuration: b.printProperties(properties, schema.InBundle, el.ElementText),
		})
	}
	return bundle
}
