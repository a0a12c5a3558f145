package translate

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
)

func (t *translator) translateBundle(app *item) {
	app.add(t.translateChild("kick_off", t.Root, "controls", "kick-off-time"))
	labels := labelAllocator{}
	for _, e := range discovery.FindAll(t.Root, "coordinator") {
		label := labels.allocate(strings.Trim(invalidLabelPattern.ReplaceAllString(e.Attr("name"), "_"), "_-"))
		member := newBlock("member", label)
		if label != e.Attr("name") {
			member.add(t.translateValue("name", XMLLocation{e, "name"}))
		}
		member.add(t.translateCallee("use", e)...).add(t.translateCondition("critical", XMLLocation{e, "critical"}),
			t.translateCondition("enabled", XMLLocation{e, "enabled"}),
			t.translateProperties("params", listProperties(e, "configuration")))
		app.addSection(t.attachComments(member, e))
	}
}
