package action

import (
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

func writeHive(w *writer) {
	w.writeStatements("hcat")
	w.addSetting("args", w.readToolArgs("-d", "--define", "-e", "-f", "-H", "--help", "--hiveconf", "--hivevar",
		"-s", "--silent", "-D")...)
	w.setProperty(schema.TezQueueProperty, w.getQueue())
}

// writeStatements adds what hive and hive2 share. Under Kerberos they need a credential of the type credentialType.
func (w *writer) writeStatements(credentialType string) {
	w.block.RequireExactlyOne(w.Collector, "script", "query")
	w.writeScript()
	w.addLeaves("query", w.requireNonEmpty("query").Trimmed())
	w.addSetting("script_params", w.listPairs(w.block, "script_params")...)
	hasCredential := len(w.action.Credentials) > 0 || w.block.IsInvalid("credentials") || w.block.Has("password")
	if target := w.context.Target(); target.Kerberos != nil && !hasCredential {
		w.Errorf(w.block.Range, diag.MissingCredential,
			"Target %q uses Kerberos, so this action cannot reach Hive without a token. Declare a credential of type "+
				"%s, and list it in credentials.", target.Name, credentialType)
	}
}
