package lower

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// A run-time default is expanded wherever the compiler prints its param, so by itself it sets no job property. This
// file delivers it to the external readers: included datasets, job_xml files, job properties, unchecked text, EL in
// el(...), and applications outside the project.

// expandPropertyReads replaces EL that reads the job property of an optional param, which may be absent, with the param
// and its default.
func (b *builder) expandPropertyReads(value model.Value) model.Value {
	if !slices.ContainsFunc(b.model.Params, func(p *model.Param) bool { return p.IsOptional }) {
		return value
	}
	return value.With(el.Replace(value.Expr, func(node el.Expr) el.Expr {
		if _, isParam := node.(*el.Param); isParam {
			return node
		}
		if p := b.model.FindParam(getPropertyKey(node)); p != nil && p.IsOptional {
			return p.Reference(value.Range).Expr
		}
		return node
	}))
}

// appendRunTimeDefaults adds the params with run-time defaults to the properties for a job that inherits this job's.
func (b *builder) appendRunTimeDefaults(entries []model.Entry, context schema.ELContext) []model.Entry {
	entries = slices.Clip(entries)
	for _, p := range b.model.Params {
		if !p.HasRunTimeDefault() || model.IndexOfKey(entries, p.Key) >= 0 {
			continue
		}
		// A default such as coord::days(1) has no value where the job is started.
		value := b.resolveReferences(p.Reference(p.Range))
		if _, err := el.Print(value.Expr, el.PrintContext{Context: context, Version: b.Version()}); err == nil {
			entries = append(entries, model.Entry{Key: p.Key, Value: value})
		}
	}
	return entries
}

// externalReaders describes the text that Oozie evaluates with the job's properties and the compiler does not print.
type externalReaders struct {
	// locations has a description of one reader for each key that is read.
	locations map[string]string
	// hasUnknown is true if the document names a file on the cluster, which may read any key.
	hasUnknown bool
}

func (b *builder) findExternalReaders(element *xmltree.Element, readers *externalReaders) {
	// The compiler never prints a bare ${key} for a param that may be absent.
	for _, attribute := range append(slices.Clip(element.Attrs), xmltree.Attr{Value: element.Text}) {
		for _, key := range jobconf.ListReferences(attribute.Value) {
			readers.locations[key] = "a job property or unchecked text"
		}
	}
	if element.Name == "include" || element.Name == "job-xml" {
		b.scanEvaluatedFile(path.Base(element.Text), readers)
	}
	for _, child := range element.Children {
		if child.Name != "description" {
			b.findExternalReaders(child, readers)
		}
	}
}

// scanEvaluatedFile records the keys that the shipped files with a base name read.
func (b *builder) scanEvaluatedFile(baseName string, readers *externalReaders) {
	files := slices.DeleteFunc(b.files.List(), func(file release.File) bool { return path.Base(file.Path) != baseName })
	readers.hasUnknown = readers.hasUnknown || len(files) == 0
	for _, file := range files {
		content, err := release.ReadContent(file.Content)
		if err != nil {
			b.Errorf(b.model.Block.Range, diag.CannotShipFile, "Cannot read %s: %s.", file.Source, err)
		}
		readers.addDocument(content, file.Source)
	}
}

// addDocument records location as a reader of the keys that the expressions of an XML document read. What does not
// parse may read any key.
func (r *externalReaders) addDocument(content []byte, location string) {
	root, err := xmltree.Parse(content)
	if err != nil {
		r.hasUnknown = true
		return
	}
	for text := range root.Texts() {
		expr, err := el.Parse(text)
		if err != nil {
			expr, r.hasUnknown = el.Text(text), true
		}
		for _, key := range jobconf.ListReferences(text) {
			r.locations[key] = location
		}
		el.Walk(expr, func(node el.Expr) { r.locations[getPropertyKey(node)] = location })
	}
}

// exportRunTimeDefaults makes a job property of each run-time default that an external reader needs.
func (b *builder) exportRunTimeDefaults(document definition.Document) {
	if !slices.ContainsFunc(b.model.Params, (*model.Param).HasRunTimeDefault) {
		return
	}
	readers := externalReaders{locations: map[string]string{}}
	b.findExternalReaders(document.Element(), &readers)
	for _, p := range b.model.Params {
		if location, isRead := readers.locations[p.Key]; isRead && p.HasRunTimeDefault() {
			el.Walk(p.DefaultValue.Expr, func(node el.Expr) {
				if operand, ok := node.(*el.Param); ok && readers.locations[operand.Key] == "" {
					readers.locations[operand.Key] = location
				}
			})
		}
	}
	isScheduled := b.model.Kind.IsScheduled()
	for i, p := range b.result.params {
		location, isRead := readers.locations[p.Key]
		if !p.HasRunTimeDefault() || !isRead && !readers.hasUnknown {
			continue
		}
		if isScheduled {
			p.submissionDefault = b.printSubmissionDefault(p)
		}
		switch template, isTemplate := formatPropertyTemplate(p.DefaultValue.Expr); {
		case isTemplate && isScheduled:
			// Oozie substitutes a coordinator's properties before it applies <parameters>, and not after.
			p.exportedDefault = template
		case isTemplate:
			// Only a verbatim application, which has no run-time defaults, omits params from <parameters>.
			document.GetHeader().Parameters[i].Default = &template
		case isRead && p.submissionDefault == "":
			b.Errorf(p.DefaultValue.Range, diag.InvalidDefault,
				"param.%s is read as a job property by %s, and Oozie cannot compute this default there. Build it "+
					"from text and from params that are never empty, or make the param required.", p.Name, location)
		}
	}
}

// formatPropertyTemplate returns expr as a job property with ${key} references, if it has only text and non-empty
// params.
func formatPropertyTemplate(expr el.Expr) (string, bool) {
	var template strings.Builder
	for _, part := range el.Parts(expr) {
		text, isStatic := el.StaticText(part)
		node, isParam := part.(*el.Param)
		switch {
		case isStatic && !strings.Contains(text, "${"):
			template.WriteString(text)
		case isParam && !node.Optional:
			template.WriteString("${" + node.Key + "}")
		case el.Equal(part, el.Fn("wf:user")) || el.Equal(part, el.Fn("coord:user")):
			template.WriteString("${" + jobconf.UserProperty + "}")
		case isParam && node.Default != nil:
			// The reference resolves only if that default is a job property too.
			if _, isTemplate := formatPropertyTemplate(node.Default); !isTemplate {
				return "", false
			}
			template.WriteString("${" + node.Key + "}")
		default:
			return "", false
		}
	}
	return template.String(), true
}

// printSubmissionDefault returns a default as EL, or "" if it needs more than the job's properties.
func (b *builder) printSubmissionDefault(p *param) string {
	printContext := el.PrintContext{Context: schema.InCoordinator, Version: b.Version()}
	if b.model.Kind == release.KindBundle {
		printContext.Context = schema.InBundle
	}
	printed, _ := el.Print(p.DefaultValue.Expr, printContext)
	return printed
}

// addExportedDefaults adds the exported defaults to a submission, with the constant defaults that they refer to.
func (a *Application) addExportedDefaults(submission map[string]string) {
	for _, p := range a.params {
		if p.exportedDefault == "" {
			continue
		}
		submission[p.Key] = p.exportedDefault
		for _, key := range jobconf.ListReferences(p.exportedDefault) {
			if operand := a.findParam(key); operand != nil && operand.HasConstantDefault {
				submission[key] = operand.Default
			}
		}
	}
}

// applyDefaults returns the job properties of a coordinator or bundle with the defaults of its file of defaults, those
// of its <parameters>, and those that <parameters> cannot express.
func (a *Application) applyDefaults(provided timetable.Properties) (timetable.Properties, error) {
	provided, err := a.addFileDefaults(provided)
	if err != nil {
		return nil, err
	}
	properties, err := timetable.WithDefaults(a.scheduled.document.GetHeader().Parameters, provided)
	if err != nil {
		return nil, err
	}
	var emptyReferences []string
	for _, p := range a.params {
		if properties[p.Key] != "" || p.Required {
			continue
		}
		if p.submissionDefault != "" {
			value, err := properties.Resolve(p.submissionDefault)
			if err != nil {
				return nil, err
			}
			properties[p.Key] = value
		}
		if properties[p.Key] == "" && !a.scheduled.model.Block.Verbatim {
			emptyReferences = append(emptyReferences, "${"+p.Key+"}", "")
		}
	}
	// Substitution stops at a reference to an absent property, and an empty one is absent.
	replacer := strings.NewReplacer(emptyReferences...)
	for key, value := range properties {
		properties[key] = replacer.Replace(value)
	}
	return jobconf.SubstituteAll(properties), nil
}

// addFileDefaults returns provided over the properties of the application's file of defaults, if it deploys one. Oozie
// would not find that file, since apply submits a copy of the definition from another directory.
func (a *Application) addFileDefaults(provided timetable.Properties) (timetable.Properties, error) {
	name := a.DefaultsPath()
	i := slices.IndexFunc(a.Files, func(file release.File) bool { return file.Path == name })
	if i < 0 {
		return provided, nil
	}
	var entries jobconf.Entries
	content, err := release.ReadContent(a.Files[i].Content)
	if err == nil {
		entries, err = jobconf.DecodeXML(content, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", a.Files[i].Source, err)
	}
	properties := maps.Clone(provided)
	for key, value := range entries.ToMap() {
		properties[key] = cmp.Or(properties[key], value)
	}
	return properties, nil
}
