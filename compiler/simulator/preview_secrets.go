package simulator

import "github.com/howdah-hcl/howdah/schema/jobconf"

// AddSecrets adds to redactor the secrets in the properties and actions of the job and of its sub-workflows.
func (p *Preview) AddSecrets(redactor *jobconf.Redactor) {
	redactor.AddProperties(p.Properties)
	for _, node := range p.Nodes {
		if node.Body != nil {
			redactor.AddFile("action.xml", node.Body.String())
		}
		if node.Child != nil {
			node.Child.AddSecrets(redactor)
		}
	}
}
