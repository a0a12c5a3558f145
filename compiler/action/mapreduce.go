package action

import (
	"cmp"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// normalizeMapReduce ships the program of a Pipes job.
func normalizeMapReduce(w *writer) {
	program, ok := w.resolveFile(w.pipesProgram, artifact.Executable)
	if !ok {
		return
	}
	program.Link = cmp.Or(program.Link, program.Name)
	w.pipesProgram = formatReference(program)
	// Oozie resolves a program that does not start with a slash against the application's directory.
	if parts := el.Parts(w.pipesProgram.Expr); parts[0] == el.Expr(model.NameNode) {
		w.pipesProgram = w.pipesProgram.With(el.Concat(parts[1:]...))
	}
	w.addCachedFile("file", program)
}

func writeMapReduce(w *writer) {
	pipes := w.block.Nested("pipes")
	usesNewAPI := w.block.OneOf(w.Collector, "api", "new", "old") == "new" && pipes == nil
	hasClass := false
	for _, class := range schema.MapReduceClasses {
		key, otherKey := class.Old, class.New
		if usesNewAPI {
			key, otherKey = otherKey, key
		}
		w.setProperty(key, w.readClassName(w.block, class.Setting))
		hasClass = hasClass || w.block.Has(class.Setting)
		entries := w.block.Map("properties")
		if i := model.IndexOfKey(entries, otherKey); i >= 0 && (w.block.Has("mapper") || w.block.Has("reducer")) {
			w.Errorf(entries[i].Range, diag.IgnoredSetting,
				"%s belongs to the other MapReduce API, so this job would ignore it. Set %s, or change api.", otherKey,
				class.Setting)
		}
	}
	if usesNewAPI && (hasClass || w.block.Has("api")) {
		w.setProperty(schema.MapperNewAPIProperty, model.NewText("true", w.block.Range))
		w.setProperty(schema.ReducerNewAPIProperty, model.NewText("true", w.block.Range))
	}
	w.setProperty(schema.OutputKeyClassProperty, w.readClassName(w.block, "output_key_class"))
	w.setProperty(schema.OutputValueClassProperty, w.readClassName(w.block, "output_value_class"))
	w.writeDirectories()
	w.addMainJar()
	w.addSetting("config_class", w.readClassName(w.block, "config_class"))
	if pipes != nil {
		w.Node.Body.Add(xmltree.New("pipes",
			w.buildLeaf("map", w.readClassName(pipes, "map")),
			w.buildLeaf("reduce", w.readClassName(pipes, "reduce")),
			w.buildLeaf("inputformat", w.readClassName(pipes, "input_format")),
			w.buildLeaf("partitioner", w.readClassName(pipes, "partitioner")),
			w.buildLeaf("writer", w.readClassName(pipes, "writer")),
			w.buildLeaf("program", w.pipesProgram),
		))
	}
}

// writeDirectories sets the input and output, which both APIs and streaming read from the same keys.
func (w *writer) writeDirectories() {
	var inputs []model.Value
	for _, input := range w.block.List("input_dir") {
		if text, known := input.Static(); known && text == "" {
			w.Errorf(input.Range, diag.EmptyValue,
				`"input_dir" cannot be empty. Give it a value, or use null to omit it.`)
		}
		inputs = append(inputs, input.Qualified())
	}
	w.setProperty(schema.InputDirProperty, model.Join(inputs, ","))
	w.setProperty(schema.OutputDirProperty, w.requireNonEmpty("output_dir").Qualified())
}
