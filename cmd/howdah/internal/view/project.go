package view

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/compiler/diagram"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
)

// PrintVersion prints Howdah's version and platform.
func PrintVersion(out Output, version string) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if out.Format == JSON {
		return printJSON(out, struct {
			Version  string `json:"version"`
			Platform string `json:"platform"`
		}{version, platform})
	}
	fmt.Fprintf(out.Stdout, "howdah %s (%s)\n", version, platform)
	return nil
}

// PrintInit reports the files that `howdah init` wrote. directory is its argument, and may be empty.
func PrintInit(out Output, fileNames []string, directory string) {
	nextCommand := "howdah plan"
	if directory != "" {
		nextCommand = "cd " + directory + " && " + nextCommand
	}
	fmt.Fprintf(out.Stdout, "Wrote %s.\nNext: %s\n", strings.Join(fileNames, ", "), nextCommand)
}

// PrintFormattedFiles lists the files that `howdah fmt` changed or would change.
func PrintFormattedFiles(out Output, changed []string) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Changed []string `json:"changed"`
		}{changed})
	}
	if len(changed) > 0 {
		fmt.Fprintln(out.Stdout, strings.Join(changed, "\n"))
	}
	return nil
}

// PrintCopy reports that original was duplicated with the new label.
func PrintCopy(out Output, original *release.Application, label string) {
	fmt.Fprintf(out.Stdout, "Copied %s.%s to %[1]s.%[3]s in %s.\n",
		original.Kind, original.Address.Label(), label, original.Location.File)
}

// PrintBuild reports a build of fileCount files in directory, the value of --out, which resolves to absoluteDirectory.
func PrintBuild(out Output, apps []*release.Application, fileCount int, directory, absoluteDirectory string) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			jsonListing
			Out string `json:"out"`
		}{newJSONListing(apps), absoluteDirectory})
	}
	fmt.Fprintf(out.Stdout, "Built %s, %s, in %s.\n",
		humanize.Count(len(apps), "application"), humanize.Count(fileCount, "file"), directory)
	return nil
}

// PrintGraph prints graph in the output's format.
func PrintGraph(out Output, graph *diagram.Graph) (err error) {
	switch out.Format {
	case JSON:
		return printJSON(out, graph)
	case DOT:
		_, err = io.WriteString(out.Stdout, graph.DOT())
	case SVG:
		_, err = io.WriteString(out.Stdout, graph.SVG())
	default:
		_, err = io.WriteString(out.Stdout, graph.Mermaid())
	}
	return err
}

// PrintApplications lists apps.
func PrintApplications(out Output, apps []*release.Application) error {
	if out.Format == JSON {
		return printJSON(out, newJSONListing(apps))
	}
	if len(apps) == 0 {
		fmt.Fprintln(out.Stderr, "No applications match.")
		return nil
	}
	rows := [][]string{{"ADDRESS", "NAME", "TYPE", "OWNER", "SHARED", "DESCRIPTION"}}
	for _, a := range apps {
		summary, _, _ := strings.Cut(a.Description, "\n")
		shared := map[bool]string{true: "yes", false: "no"}[a.Shared]
		rows = append(rows, []string{
			string(a.Address), a.Name, formatType(a), a.Owner, shared, printable.OneLine(summary),
		})
	}
	writeColumns(out.Stdout, "", rows)
	return nil
}

// formatType returns a design's action type, or the kind of any other application.
func formatType(a *release.Application) string { return cmp.Or(a.Type, string(a.Kind)) }

type jsonListing struct {
	Applications []jsonApplication `json:"applications"`
}

type jsonApplication struct {
	Address     release.Address        `json:"address"`
	Kind        release.Kind           `json:"kind"`
	Type        string                 `json:"type"`
	Name        string                 `json:"name"`
	Owner       string                 `json:"owner"`
	Description string                 `json:"description"`
	Shared      bool                   `json:"shared"`
	Definition  string                 `json:"definition"`
	Source      release.SourceLocation `json:"source"`
	Params      []release.Param        `json:"params"`
}

func newJSONListing(apps []*release.Application) jsonListing {
	listing := jsonListing{make([]jsonApplication, len(apps))}
	for i, a := range apps {
		listing.Applications[i] = jsonApplication{
			a.Address, a.Kind, formatType(a), a.Name, a.Owner, a.Description, a.Shared,
			a.Definition, a.Location, redactDefaults(a.Params),
		}
	}
	return listing
}

// redactDefaults returns a copy of params whose defaults contain no secret.
func redactDefaults(params []release.Param) []release.Param {
	redacted := make([]release.Param, len(params))
	for i, param := range params {
		param.Default = new(jobconf.Redactor).RedactValue(param.Key, param.Default)
		redacted[i] = param
	}
	return redacted
}
