package analysis

import (
	"errors"
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// readJobProperties adds the oozie_properties of the application, or of a design that it uses as a step.
func (a *application) readJobProperties(block *model.Block) {
	for _, entry := range block.Map("oozie_properties") {
		entry.CheckProperty(a.Collector)
		if err := a.checkPropertyKey(entry.Key); err != nil {
			a.ReportError(entry.Range, diag.InvalidName, err)
		} else {
			a.setProperty(entry.Key, entry.Value)
		}
	}
}

func (a *application) readNotifyURL() {
	value := a.body.Value("notify_url")
	url := value.String()
	if url == "" {
		return
	}
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "${") {
		a.Errorf(value.Range, diag.InvalidValue,
			"Oozie calls this over HTTP, and reports nothing if it cannot. Start it with http:// or https://.")
	}
	if a.model.Kind.IsScheduled() {
		a.setProperty("oozie.coord.action.notification.url", value)
	} else {
		a.setProperty("oozie.wf.workflow.notification.url", value)
	}
}

// checkPropertyKey rejects a name for a param or job property that is malformed or reserved.
func (a *application) checkPropertyKey(key string) error {
	constant, isConstant := schema.ELConstants[key]
	switch {
	case a.body.Verbatim && key != "":
	case key == "" || strings.ContainsAny(key, "${}&<>'\"\\"+model.Whitespace) || xmltree.CheckText(key) != nil:
		return fmt.Errorf("%q cannot be a job property's name", key)
	case isConstant && (a.model.Kind.IsScheduled() || constant.Contexts != schema.InURITemplate):
		return fmt.Errorf("the name %s is a constant of Oozie's, which rejects a job property of that name (E0808)",
			key)
	case key == schema.NameNodeProperty || key == schema.ResourceManagerProperty:
		return fmt.Errorf("the job property %s comes from the target; read target.name_node or "+
			"target.resource_manager instead", key)
	case key == "user.name" || key == "mapreduce.job.user.name":
		return errors.New("the job's user is whoever submits it; read wf::user() instead")
	case strings.HasPrefix(key, "oozie.") && strings.HasSuffix(key, ".application.path"):
		return fmt.Errorf("the job property %s follows from the target's root and the application's path", key)
	}
	return nil
}

func (a *application) setProperty(key string, value model.Value) {
	if p := a.model.FindParam(key); p != nil {
		a.Errorf(value.Range, diag.ConflictingSettings, "The param at %s is the job property %q too. Keep one.",
			diag.FormatLocation(p.Range), key)
	}
	if first, isSet := a.model.Properties[key]; isSet && first.String() != value.String() {
		a.Errorf(value.Range, diag.ConflictingSettings,
			"The job property %q is set to another value elsewhere in %s. A job has one value for each.", key,
			a.model.Address)
	}
	if !model.IsWithinBMP(key + value.String()) {
		a.ReportError(value.Range, diag.UnsupportedText, model.ErrPropertyBeyondBMP)
	}
	value.CheckCharacters(a.Collector)
	a.model.Properties[key] = value
}
