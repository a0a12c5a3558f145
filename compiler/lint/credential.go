package lint

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
)

// checkCredentials finds a credential of action that lacks a property which its class requires.
func checkCredentials(p pass, action *model.Action) {
	for _, reference := range action.Credentials {
		block := reference.Block
		if block == nil || block.IsInvalid("properties") {
			continue
		}
		typeName := block.Labels[0]
		credentialType := schema.CredentialTypes[typeName]
		var missing []string
		for _, names := range credentialType.RequiredProperties {
			isSet := slices.ContainsFunc(block.Map("properties"), func(entry model.Entry) bool {
				return slices.Contains(names, entry.Key)
			})
			if !isSet {
				missing = append(missing, names[0])
			}
		}
		switch names := strings.Join(missing, " and "); {
		case len(missing) == 0:
		case credentialType.ServerFile == "":
			p.Errorf(block.Range, diag.IncompleteCredential,
				"Oozie cannot fetch a %s credential without %s (E0510). Set that in properties.", typeName, names)
		default:
			p.Warnf(block.Range, diag.IncompleteCredential,
				"Oozie can fetch this %s credential only if the server's %s provides %s. Set that in properties.",
				typeName, credentialType.ServerFile, names)
		}
	}
}
