package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

var (
	// dataNamePattern is what Oozie's schema allows as the name of a dataset, input or output.
	dataNamePattern      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	invalidNameCharacter = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

func analyzeDataset(diagnostics *diag.Collector, target *release.Target, declaration *config.Dataset) *model.Dataset {
	block := declaration.Block
	decoder := newScheduleDecoder(diagnostics, target, block)
	d := &model.Dataset{Block: block, Name: block.String("name"), Timezone: decoder.timezone}
	if !block.Has("name") {
		d.Name = invalidNameCharacter.ReplaceAllString(declaration.InstanceName, "_")
		if !dataNamePattern.MatchString(d.Name) {
			d.Name = "d" + d.Name
		}
	} else if !block.IsInvalid("name") {
		checkDataName(diagnostics, d.Name, block.RangeOf("name"))
	}
	d.Zone, d.IsZoneKnown = decoder.zone, decoder.isZoneKnown
	d.Frequency, d.Interval = decoder.readInterval()
	d.FirstInstance, d.FirstTime = decoder.readTime("first_instance")
	if uri := block.Value("uri"); uri.IsSet() {
		uri = uri.ClusterPath(diagnostics)
		checkURIText(diagnostics, target, uri)
		d.URITemplate = deferArithmetic(diagnostics, uri)
	}
	return d
}

func checkDataName(diagnostics *diag.Collector, name string, source hcl.Range) {
	if !dataNamePattern.MatchString(name) {
		diagnostics.Errorf(source, diag.InvalidName,
			"Oozie rejects the name %q here. Start it with a letter, and use only letters, digits, _ and -.", name)
	}
}

// checkURIText rejects the text that Oozie misreads in a dataset's uri.
func checkURIText(diagnostics *diag.Collector, target *release.Target, uri model.Value) {
	// Oozie 5 accepts several metastores, as in hcat://first:9083,hcat://second:9083/database/table.
	allowsMetastoreList := uri.Scheme() == "hcat" && schema.Versions[target.OozieVersion] >= schema.Oozie51
	for _, part := range el.Parts(uri.Expr) {
		literal, _ := part.(el.Text)
		text := string(literal)
		if allowsMetastoreList {
			text = strings.ReplaceAll(text, ",hcat://", "")
		}
		if strings.Contains(text, "${") || strings.ContainsAny(text, "#, ") {
			diagnostics.Errorf(uri.Range, diag.UnsupportedText,
				"A dataset's URI cannot contain a space, a comma, # or ${: Oozie splits lists of URIs at those, and "+
					"evaluates the last. For a field of the instance's time, write for example ${instance.year}.")
		}
	}
}

// deferArithmetic turns the expressions over an instance's time in uri into text. Oozie evaluates a template at
// submission, when the fields of the time are still names, and then again for each instance.
func deferArithmetic(diagnostics *diag.Collector, uri model.Value) model.Value {
	parts := slices.Clone(el.Parts(uri.Expr))
	for i, part := range parts {
		if model.IsTimeField(part) || !model.AnyNode(part, model.IsTimeField) {
			continue
		}
		if model.AnyNode(part, func(node el.Expr) bool {
			switch node.(type) {
			case *el.Param, *el.Call, *el.Ref, el.Template:
				return true
			}
			return false
		}) {
			diagnostics.Errorf(uri.Range, diag.InvalidRunTimeExpression,
				"When Oozie knows an instance's time, it has no params or functions to compute with. Put those in a "+
					"${...} of their own.")
		}
		parts[i] = el.Literal("${" + el.FormatSource(part) + "}")
	}
	return uri.With(el.Template(parts))
}
