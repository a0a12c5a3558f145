package outline

import (
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// pathGuardKey is the setting that contains the checks of a step's destructive paths.
var pathGuardKey = Key{Noun: "path guard"}

// guardedKeys are the settings into which the compiler inserts a guard.
var guardedKeys = []Key{{Noun: "name_node"}, {Noun: "app_path"}, {"property", schema.LauncherLibPathProperty}}

// separateGuard moves the guard of a step's destructive paths out of the setting that contains it, so that each is
// compared and displayed separately.
func (p *Part) separateGuard() {
	for _, key := range guardedKeys {
		guarded, _ := p.Setting(key)
		tree, err := el.Parse(guarded.Exact)
		if err != nil {
			continue
		}
		checks, setting := pathguard.SplitGuard(tree)
		if checks == nil {
			continue
		}
		for _, check := range checks {
			p.appendSetting(pathGuardKey, el.FormatSource(check.If)+" ? "+el.FormatSource(check.Then))
		}
		if value := formatTemplate(el.Replace(setting, simplifyGenerated)); value != "" {
			p.setSetting(guarded.Key, value)
		} else {
			p.removeSetting(guarded.Key)
		}
	}
}
