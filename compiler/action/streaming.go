package action

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func writeStreaming(w *writer) {
	element := xmltree.New("streaming",
		w.buildLeaf("mapper", w.requireNonEmpty("mapper").Normalize(encodeCommand)),
		w.buildLeaf("reducer", w.requireNonEmpty("reducer").Normalize(encodeCommand)),
		w.buildLeaf("record-reader", w.requireNonEmpty("record_reader")),
	)
	for _, entry := range w.block.Map("record_reader_mappings") {
		w.context.Restrict(entry.Value, forbidCharacters("=", "Oozie expects only one in a mapping"))
	}
	for _, mapping := range w.listPairs(w.block, "record_reader_mappings") {
		element.Add(w.buildLeaf("record-reader-mapping", mapping))
	}
	for _, variable := range w.listPairs(w.block, "env") {
		w.context.Restrict(variable, forbidCharacters(" \t\n", "streaming splits its environment at white space"))
		element.Add(w.buildLeaf("env", variable))
	}
	w.Node.Body.Add(element)
	w.writeDirectories()
}

var commandEncoder = strings.NewReplacer("%", "%25", "+", "%2B")

// encodeCommand URL-encodes a command, since Hadoop decodes it.
func encodeCommand(command model.Value) model.Value {
	return command.MapParts(commandEncoder.Replace, func(part el.Expr) el.Expr { return el.Fn("urlEncode", part) })
}
