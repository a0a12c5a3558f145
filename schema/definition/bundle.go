package definition

import "github.com/howdah-hcl/howdah/schema/xmltree"

// BundleNamespace is that of the bundle schema that the compiler emits.
const BundleNamespace = "uri:oozie:bundle:0.2"

// Bundle is a <bundle-app>.
type Bundle struct {
	Header
	KickOffTime string
	Members     []Member
}

// Member is a <coordinator> of a bundle.
type Member struct {
	Name, Critical, Enabled string
	Call
}

// Element implements Document.
func (b *Bundle) Element() *xmltree.Element {
	members := buildAll(b.Members, func(m Member) *xmltree.Element {
		return m.buildElement("coordinator").WithAttr("name", m.Name).WithAttr("critical", m.Critical).
			WithAttr("enabled", m.Enabled)
	})
	controls := xmltree.Group("controls", xmltree.Optional("kick-off-time", b.KickOffTime))
	return b.finishRoot(b.buildRoot("bundle-app").Add(controls).Add(members...))
}
