package analysis

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

// hcatURIPattern is the default of the server's oozie.hcat.uri.regex.pattern. The HCatalog functions use it to split a
// list of URIs, and ignore all text that it does not match.
var hcatURIPattern = regexp.MustCompile(`([a-z]+://[\w.-]+:\d+,*)+/\w+/\w+/?[\w+=;-]*`)

// checkHCatalogPattern warns if the function named function would read only a part of the URIs of dataset.
func (c *coordinator) checkHCatalogPattern(function string, dataset *model.Dataset, source hcl.Range) {
	uri := dataset.Block.Value("uri")
	if !uri.IsSet() || uri.Scheme() != "hcat" {
		return
	}
	var builder strings.Builder
	for _, part := range el.Parts(uri.Expr) {
		switch text, isText := part.(el.Text); {
		case isText:
			builder.WriteString(string(text))
		case model.AnyNode(part, model.IsTimeField):
			builder.WriteString("00")
		default:
			return // A param can be any part of the URI.
		}
	}
	sample := builder.String()
	matched := hcatURIPattern.FindString(sample)
	switch function {
	case "coord:dataInPartitionFilter", "coord:dataInPartitionMin", "coord:dataInPartitionMax":
		if matched == sample {
			return
		}
	case "coord:databaseIn", "coord:tableIn", "coord:databaseOut", "coord:tableOut":
		if matched != "" {
			return
		}
	default:
		return
	}
	c.app.Warnf(source, diag.UnsupportedText,
		"%s reads the URI %s as %q, unless the site has changed oozie.hcat.uri.regex.pattern. The URI needs a port, "+
			"and partitions of only letters, digits, _, + and -.", el.HCLName(function), sample, matched)
}
