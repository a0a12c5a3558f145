package lower

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// inlineNameNode returns value trimmed, with the name node in place of its job property, which nothing sets.
func (b *builder) inlineNameNode(value model.Value, _ el.PrintContext) model.Value {
	return value.With(el.Replace(value.Expr, func(node el.Expr) el.Expr {
		if node == el.Expr(model.NameNode) {
			return b.nameNode
		}
		return node
	})).Trimmed()
}

// warnUnguarded returns no checks. Since no guard rejects a pattern, callers may rely on one.
func (b *builder) warnUnguarded(value model.Value, constraints []pathguard.Constraint, usage string) []pathguard.Check {
	for _, constraint := range constraints {
		constraint.Rule.AllowPattern = true
		b.checkPathSource(value, constraint, usage)
	}
	if len(constraints) > 0 {
		b.Warnf(value.Range, diag.UnguardedDestructivePath,
			`%s, and a verbatim application is built without a guard: if %s is empty, or has a ".." segment or a `+
				`glob character, the job affects other paths. Remove verbatim to get the guard.`, usage,
			b.describeExpr(constraints[0].Value))
	}
	return nil
}

// encodeVerbatim is the counterpart of encodeNormalized that adds the syntax which only a verbatim application has.
func (b *builder) encodeVerbatim(document definition.Document) *xmltree.Element {
	if workflow, isWorkflow := document.(*definition.Workflow); isWorkflow {
		for _, own := range b.model.Credentials {
			if !containsName(b.credentials, own.Name()) {
				b.credentials = append(b.credentials, own)
			}
		}
		workflow.Global, workflow.Credentials = b.lowerGlobal(b.model.Block.Nested("global")), b.lowerCredentials()
	}
	root := document.Element()
	b.addUnusedCredentials(root)
	restoreVerbatimSyntax(root)
	b.result.Document = xmltree.Encode(root)
	if len(b.result.Document) > b.Target().Server.MaxWorkflowBytes {
		// The original may have been within the limit only because it was not indented.
		b.result.Document = xmltree.EncodeUnindented(root)
	}
	return root
}

// lowerGlobal lowers a workflow's global block, which may be nil.
func (b *builder) lowerGlobal(block *model.Block) definition.Global {
	printOptional := func(name string) *string {
		if !block.Value(name).IsSet() {
			return nil
		}
		return new(b.Print(block.Value(name), schema.InWorkflow, el.ElementText))
	}
	global := definition.Global{ResourceManager: printOptional("resource_manager"),
		NameNode: printOptional("name_node")}
	for _, value := range block.List("job_xml") {
		for _, file := range b.ResolveFiles(value, artifact.PlainFile) {
			global.JobXML = append(global.JobXML, b.Print(file.Path, schema.InWorkflow, el.ElementText))
		}
	}
	global.Configuration = b.printProperties(block.Map("properties"), schema.InWorkflow, el.ElementText)
	return global
}

// restoreVerbatimSyntax keeps an empty name, which the schema requires, and makes a CDATA section of each text that is
// declared as one.
func restoreVerbatimSyntax(root *xmltree.Element) {
	if root.Attr("name") == "" {
		root.Attrs = append(root.Attrs, xmltree.Attr{Name: "name"})
	}
	for queue := []*xmltree.Element{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		element := queue[0]
		content, isOpened := strings.CutPrefix(strings.TrimSpace(element.Text), "<![CDATA[")
		if content, isClosed := strings.CutSuffix(content, "]]>"); isOpened && isClosed && !element.CDATA {
			element.Text, element.CDATA = content, true
		}
	}
}

// addUnusedCredentials adds each step's unused_credentials to its node in root, as the last attribute.
func (b *builder) addUnusedCredentials(root *xmltree.Element) {
	for _, node := range root.Children {
		if b.model.Workflow == nil || node.Name != "action" {
			continue
		}
		block := b.model.Workflow.StepsByName[node.Attr("name")].Block
		if block.Has("unused_credentials") && node.Attr("cred") != "" {
			b.Errorf(block.RangeOf("unused_credentials"), diag.ConflictingSettings,
				"This step has credentials. Remove unused_credentials.")
		}
		node.WithAttr("cred", block.String("unused_credentials"))
	}
}
