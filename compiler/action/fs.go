package action

import (
	"math"
	"regexp"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func writeFS(w *writer) {
	for _, block := range w.block.Blocks {
		w.Node.Body.Add(w.buildOperation(block))
	}
}

// buildOperation returns the element of one file operation, or nil if block is not an operation.
func (w *writer) buildOperation(block *model.Block) *xmltree.Element {
	printAttribute := func(value model.Value) string { return w.printEscaped(value, el.Attribute) }
	printPath := func(name string) string {
		block.Value(name).CheckScheme(w.Collector, w.context.Target())
		return printAttribute(block.Value(name).ClusterPath(w.Collector))
	}
	element := xmltree.New(block.Schema.Type)
	switch block.Schema.Type {
	case "delete":
		element.WithAttr("path", printPath("path"))
		if !block.Bool("skip_trash", true) {
			w.NeedsSchema05 = true
			element.WithAttr("skip-trash", "false")
		}
		return element
	case "mkdir":
		return element.WithAttr("path", printPath("path"))
	case "touch":
		return xmltree.New("touchz").WithAttr("path", printPath("path"))
	case "move":
		return element.WithAttr("source", printPath("source")).WithAttr("target", printPath("destination"))
	case "chmod":
		permissions := block.Value("permissions").Normalize(w.normalizePermissions)
		return w.addDepth(block,
			element.WithAttr("path", printPath("path")).WithAttr("permissions", printAttribute(permissions)))
	case "chgrp":
		if group, known := block.Value("group").Static(); known && group == "" {
			w.Errorf(block.RangeOf("group"), diag.EmptyValue, `"group" cannot be empty.`)
		}
		return w.addDepth(block,
			element.WithAttr("path", printPath("path")).WithAttr("group", printAttribute(block.Value("group"))))
	case "setrep":
		w.NeedsSchema05 = true
		w.checkSetrepVersion(block.Range)
		if block.IntAtLeast(w.Collector, "factor", 1, 1) > math.MaxInt16 {
			w.Errorf(block.RangeOf("factor"), diag.InvalidValue, "A replication factor is at most %d.", math.MaxInt16)
		}
		element.WithAttr("path", printAttribute(w.buildFullURI(block.Value("path"))))
		return element.WithAttr("replication-factor", block.String("factor"))
	}
	return nil
}

// checkSetrepVersion rejects setrep for Oozie 4, whose workflow schema 0.5 lacks the element that Oozie 5's has.
func (w *writer) checkSetrepVersion(source hcl.Range) {
	if version := w.context.Version(); version < schema.Oozie51 {
		w.Errorf(source, diag.UnsupportedByVersion, "setrep exists from Oozie %s, and the target has %s. Run "+
			"`hdfs dfs -setrep` in a shell step instead.", schema.Oozie51, version)
	}
}

var permissionsPattern = regexp.MustCompile(`^(?:0?([0-7]{3})|[-d]?([-r][-w][-x][-r][-w][-x][-r][-w][-xtT]))$`)

func (w *writer) normalizePermissions(value model.Value) model.Value {
	text, known := value.Static()
	switch match := permissionsPattern.FindStringSubmatch(text); {
	case !known:
	case match == nil:
		w.Errorf(value.Range, diag.InvalidValue,
			`Oozie takes permissions as three octal digits, "750", or as "-rwxr-x---" (FS010).`)
	case match[1] != "":
		return value.With(el.Text(match[1]))
	default:
		return value.With(el.Text("-" + match[2]))
	}
	return value
}

// changesContents reports whether a chmod or chgrp also applies to what is in a directory.
func changesContents(block *model.Block) bool {
	return block.Bool("dir_files", block.Bool("recursive", false))
}

// addDepth says how far below its path a change applies. By default Oozie goes one level down.
func (w *writer) addDepth(block *model.Block, element *xmltree.Element) *xmltree.Element {
	switch isRecursive := block.Bool("recursive", false); {
	case isRecursive && !changesContents(block):
		w.Errorf(block.RangeOf("dir_files"), diag.ConflictingSettings,
			"With dir_files = false, Oozie ignores recursive. Remove one.")
	case isRecursive:
		element.Add(xmltree.New("recursive"))
	case !changesContents(block):
		element.WithAttr("dir-files", "false")
	}
	return element
}
