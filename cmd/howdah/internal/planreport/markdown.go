package planreport

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

// DefaultSize is the maximum size of a comment on GitHub.
const DefaultSize = 65536

var (
	actionIcons = map[deploy.Action]string{deploy.Add: "🟢", deploy.Modify: "🟡", deploy.Destroy: "🔴"}
	actionVerbs = map[deploy.Action]string{deploy.Add: "Add", deploy.Modify: "Change", deploy.Destroy: "Destroy"}
)

type comment struct {
	*Report
	root                   chunk
	maxBytes, diagramCount int
	// hasDiff contains the pairs of digests whose diff has been added.
	hasDiff map[[2]release.Digest]bool
}

// RenderMarkdown renders the report as a pull-request comment of at most size bytes, and therefore characters.
// The marker on its first line names target, so that a bot can find its earlier comment.
func (r *Report) RenderMarkdown(target string, size int) string {
	c := &comment{Report: r, maxBytes: size, hasDiff: map[[2]release.Digest]bool{}}
	c.addHeading(target)
	c.addTable()
	c.addRisks()
	for _, shared := range r.Shared {
		c.addSharedChange(shared)
	}
	for _, action := range []deploy.Action{deploy.Modify, deploy.Add} {
		for _, app := range r.ListInDisplayOrder() {
			if app.Action == action && !app.HasOnlySharedChanges() {
				c.addApplication(app)
			}
		}
	}
	c.addNotices()
	return renderWithin(&c.root, size)
}

func escapeMarkerValue(name string) string {
	return strings.ReplaceAll(url.QueryEscape(truncate(name)), "--", "-%2D")
}

func (c *comment) addHeading(target string) {
	plan := c.Plan
	subtitle := formatRich("Compared with another checkout, for target @; the cluster was not read.", truncate(target))
	if plan.Target != nil {
		subtitle = formatRich("Target @ at @", truncate(target), truncate(plan.Target.Root))
		if plan.Base > 0 {
			subtitle = subtitle.concat(formatPlain(", from release %d", plan.Base))
		}
		if plan.Operation != "apply" {
			subtitle = subtitle.concat(formatPlain(" (%s)", truncate(plan.Operation)))
		}
		subtitle = subtitle.concat(formatRich("."))
	}
	c.root.addText(priorityRequired, fmt.Sprintf("<!-- howdah-plan project=%s target=%s -->\n### %s\n\n%s\n\n",
		escapeMarkerValue(plan.Release.Project), escapeMarkerValue(target), c.Headline(), subtitle.renderMarkdown()))
}

func (c *comment) addTable() {
	if len(c.Applications) == 0 {
		return
	}
	var table strings.Builder
	table.WriteString("| | Count | Applications |\n|:--|--:|:--|\n")
	for _, action := range []deploy.Action{deploy.Add, deploy.Modify, deploy.Destroy} {
		var all []string
		for _, app := range c.Applications {
			if app.Action == action {
				all = append(all, truncate(string(app.Address)))
			}
		}
		if len(all) > 0 {
			cell := formatNames(all, min(3, c.maxBytes/MinSize)).renderTableCell()
			fmt.Fprintf(&table, "| %s&nbsp;%s | %d | %s |\n", actionIcons[action], actionVerbs[action], len(all), cell)
		}
	}
	c.root.addText(priorityRequired, table.String()+"\n")
}

// addRisks lists each risk once, with all the applications that have it.
func (c *comment) addRisks() {
	byText := map[string][]*Application{}
	var risks []RichText
	for _, app := range c.Applications {
		for _, risk := range app.Risks {
			if byText[risk.String()] == nil {
				risks = append(risks, risk)
			}
			byText[risk.String()] = append(byText[risk.String()], app)
		}
	}
	if len(risks) == 0 {
		return
	}
	title := c.root.addText(priorityRequired, "#### ⚠️ Look at these first\n\n")
	for _, risk := range risks {
		apps := byText[risk.String()]
		if len(apps) < minSharedApplications {
			for _, app := range apps {
				title.addText(priorityRisk, renderListItem(formatRich("@ ", string(app.Address)).concat(risk)))
			}
			continue
		}
		const maxNames = 20
		line := formatPlain("Each of %d applications ", len(apps)).concat(risk, formatRich(": "),
			formatNames(listAddresses(apps), maxNames))
		title.addText(priorityRisk, renderListItem(line))
	}
	title.addText(priorityRequired, "\n")
}

func renderListItem(s RichText) string { return "- " + s.renderMarkdown() + "\n" }

// renderSection returns a heading and a list of lines. The end of a long list becomes a collapsed child of section.
func renderSection(section *chunk, title string, lines []RichText) string {
	const maxLines = 12
	var head, rest strings.Builder
	for i, line := range lines {
		if i < maxLines || len(lines) == maxLines+1 {
			head.WriteString(renderListItem(line))
		} else {
			rest.WriteString(renderListItem(line))
		}
	}
	if rest.Len() > 0 {
		head.WriteString(renderListItem(formatPlain("and %d more", len(lines)-maxLines)))
		section.addText(priorityNote, renderDetails(formatPlain("The other %d changes", len(lines)-maxLines),
			rest.String()+"\n"))
	}
	return "#### " + title + "\n\n" + head.String() + "\n"
}

func (c *comment) addSection(p priority, title string, lines []RichText) *chunk {
	var text string
	section := c.root.addLazy(p, func(*chunk) string { return text })
	text = renderSection(section, title, lines)
	return section
}

func (c *comment) addSharedChange(shared *SharedChange) {
	count := len(shared.Applications)
	section := c.addSection(priorityShared, fmt.Sprintf("%s In %d applications", actionIcons[deploy.Modify], count),
		shared.Lines)
	c.addDiffs(section, shared.SelectExample(), true)
	section.addLazy(priorityList, func(*chunk) string {
		return renderDetails(formatPlain("The %d applications", count),
			formatNames(listAddresses(shared.Applications), count).renderMarkdown()+"\n\n")
	})
}

func (c *comment) addApplication(app *Application) {
	title := actionIcons[app.Action] + " " + formatRich("@", string(app.Address)).renderMarkdown()
	if app.Action == deploy.Add {
		// A new definition is read, redacted and parsed only if space remains for its section.
		c.root.addLazy(prioritySummary, func(section *chunk) string {
			after := c.readNewOutline(app)
			text := renderSection(section, title, c.describeNewApplication(app, after))
			c.addDiagram(section, app, after)
			c.addDiffs(section, app, false)
			return text
		})
		return
	}
	lines := app.describeDifferences(func(it *difference) bool { return !it.isShared })
	if len(lines) < len(app.describeDifferences(includeAll)) {
		lines = append(lines, formatRich("and shared changes, as above"))
	}
	section := c.addSection(prioritySummary, title, lines)
	c.addDiagram(section, app, app.after)
	c.addDiffs(section, app, false)
}

// addDiagram adds the diagram of app to section. after is the outline of its new definition, and may be nil.
func (c *comment) addDiagram(section *chunk, app *Application, after *outline.Outline) {
	if after == nil {
		return
	}
	mermaid, isTall := renderDiagram(app.before, after, app.findUnsharedParts())
	if mermaid == "" {
		return
	}
	const maxExpandedDiagrams = 3
	c.diagramCount++
	text := renderCodeBlock("mermaid", mermaid)
	if isTall || app.Action == deploy.Add || c.diagramCount > maxExpandedDiagrams {
		text = renderDetails(formatRich("Diagram"), text)
	}
	section.addText(priorityDiagram, text)
}

func (c *comment) readNewOutline(app *Application) *outline.Outline {
	for _, file := range app.Files {
		if file.Role != release.RoleDefinition {
			continue
		}
		if text, ok := c.Plan.Text(file.New); ok {
			parsed, _ := outline.Read(text)
			return parsed
		}
	}
	return nil
}

// describeNewApplication describes a new application. parsed is the outline of its definition, and may be nil.
func (c *comment) describeNewApplication(app *Application, parsed *outline.Outline) []RichText {
	var lines []RichText
	if deployed := c.Plan.Release.Application(app.Address); deployed != nil {
		description := formatPlain("new %s", strings.TrimSpace(deployed.Type+" "+string(deployed.Kind)))
		if deployed.Description != "" {
			description = description.concat(formatPlain(": %s", truncate(deployed.Description)))
		}
		lines = append(lines, description)
		if len(deployed.Uses) > 0 {
			var uses []string
			for _, address := range deployed.Uses {
				uses = append(uses, string(address))
			}
			lines = append(lines, formatRich("starts ").concat(formatNames(uses, 6)))
		}
	}
	if parsed != nil {
		byKind := map[outline.Kind][]string{}
		for _, part := range parsed.Parts {
			byKind[part.Kind] = append(byKind[part.Kind], part.Name)
		}
		for _, kind := range []outline.Kind{outline.Param, outline.Step, outline.Input, outline.Output} {
			if all := byKind[kind]; len(all) > 1 || len(all) == 1 && kind != outline.Step {
				label := formatPlain("%s: ", humanize.Count(len(all), string(kind)))
				lines = append(lines, label.concat(formatNames(all, 6)))
			}
		}
	}
	for _, job := range app.Jobs {
		lines = append(lines, describeJobChange(job))
	}
	return lines
}

func (c *comment) addDiffs(section *chunk, app *Application, asExample bool) {
	for _, file := range app.Files {
		generated := file.Role == release.RoleDefinition || file.Role == release.RoleProperties
		summary, p := formatRich("Diff of @", file.Source), priorityFileDiff
		if generated {
			p = priorityDefinitionDiff
		}
		if generated && asExample {
			summary = summary.concat(formatRich(", taking @ as an example", string(app.Address)))
		}
		if file.Action == deploy.Add && file.Role == release.RoleDefinition {
			section.addLazy(p, func(*chunk) string {
				text, _ := c.Plan.Text(file.New)
				return c.renderFileDetails(formatRich("@", file.Source), "xml", text)
			})
		}
		if file.Action != deploy.Modify || isPinnedCopy(file) {
			continue
		}
		pair := [2]release.Digest{file.Old.Digest, file.New.Digest}
		if _, isText := c.Plan.Texts[file.Old.Digest]; isText && pair[0] != pair[1] && !c.hasDiff[pair] {
			c.hasDiff[pair] = true
			section.addLazy(p, func(*chunk) string { return c.renderFileDetails(summary, "diff", c.Plan.Diff(file)) })
		}
	}
}

// renderFileDetails renders text in a collapsed block, truncated to a quarter of the comment's size.
func (c *comment) renderFileDetails(summary RichText, language, text string) string {
	if text == "" {
		return ""
	}
	if maxLength := c.maxBytes / 4; len(text) > maxLength {
		cut := cmp.Or(strings.LastIndexByte(text[:maxLength], '\n')+1, maxLength)
		summary = summary.concat(formatPlain(" (truncated by %s)",
			humanize.Count(strings.Count(text[cut:], "\n"), "line")))
		text = strings.ToValidUTF8(text[:cut], "")
	}
	return renderDetails(summary, renderCodeBlock(language, text))
}

func (c *comment) addNotices() {
	notices := c.ListNotices()
	if len(notices) == 0 {
		return
	}
	lines := make([]RichText, len(notices))
	for i, notice := range notices {
		lines[i] = notice.Line
	}
	c.addSection(priorityRisk, "Notes", lines)
}
