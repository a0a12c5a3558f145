package lower

import (
	"slices"
	"strconv"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
)

// DeclareCredentials implements action.BuildContext.
func (b *builder) DeclareCredentials(references []model.CredentialReference) []string {
	var names []string
	for _, reference := range references {
		if reference.Block == nil {
			names = append(names, reference.Name)
			continue
		}
		if !slices.Contains(b.credentials, reference.Block) {
			b.credentials = append(b.credentials, reference.Block)
		}
		if name := b.formatCredentialName(reference.Block); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func containsName(blocks []*model.Block, name string) bool {
	return slices.ContainsFunc(blocks, func(block *model.Block) bool { return block.Name() == name })
}

// formatCredentialName returns the label, numbered if a credential from another module has it too.
func (b *builder) formatCredentialName(credential *model.Block) string {
	index := slices.Index(b.credentials, credential)
	if containsName(b.credentials[:index], credential.Name()) {
		return credential.Name() + "-" + strconv.Itoa(index+1)
	}
	return credential.Name()
}

// lowerCredentials returns the credentials that have been declared.
func (b *builder) lowerCredentials() []definition.Credential {
	var credentials []definition.Credential
	for _, block := range b.credentials {
		label := model.Entry{Key: block.Labels[0], Range: block.Range, Verbatim: b.model.Block.Verbatim}
		credentialType := b.printPlain(label.KeyValue(), schema.InVariables)
		if credentialType == "" {
			b.Errorf(block.Range, diag.EmptyValue, "A credential's type cannot be empty.")
		}
		for _, entry := range block.Map("properties") {
			entry.CheckProperty(b.Collector)
		}
		credentials = append(credentials, definition.Credential{
			Name: b.formatCredentialName(block), Type: credentialType,
			Properties: b.printProperties(block.Map("properties"), schema.InVariables, el.PlainText),
		})
	}
	return credentials
}
