package syntax

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// chunkBytes is the approximate size of a chunk.
const chunkBytes = 16 << 10

// chunk is a sequence of a file's top-level items that can be parsed independently.
type chunk struct {
	file  string
	text  []byte
	start hcl.Pos
	// headerLength is the length of the first line if the chunk is one lazily parsed block, and otherwise 0.
	headerLength int
}

var workflowHeader = regexp.MustCompile(`^workflow "[\w-]+" \{\n`)

// splitChunks splits text into at least one chunk.
func splitChunks(file string, text []byte, items []item, lazy bool) []chunk {
	var chunks []chunk
	start := hcl.InitialPos
	endChunk := func(end, header int) {
		p := chunk{file, text[start.Byte:end], start, header}
		chunks = append(chunks, p)
		start = hcl.Pos{Byte: end, Line: start.Line + bytes.Count(p.text, []byte("\n")), Column: 1}
	}
	begin := 0
	for _, it := range items {
		var header []byte
		if lazy && !it.hasForEach {
			header = workflowHeader.Find(text[begin:it.end])
		}
		if header != nil && begin > start.Byte {
			endChunk(begin, 0)
		}
		if header != nil || it.end-start.Byte >= chunkBytes {
			endChunk(it.end, len(header))
		}
		begin = it.end
	}
	if start.Byte < len(text) || chunks == nil {
		endChunk(len(text), 0)
	}
	return chunks
}

func (p chunk) parse() (*hclsyntax.Body, hcl.Diagnostics) {
	file, diagnostics := hclsyntax.ParseConfig(p.text, p.file, p.start)
	return file.Body.(*hclsyntax.Body), diagnostics
}

// parseEagerPart parses the chunk, or only the header of a lazily parsed block.
func (p chunk) parseEagerPart() (*hclsyntax.Body, hcl.Diagnostics) {
	if p.headerLength > 0 {
		p.text = slices.Concat(p.text[:p.headerLength], []byte("}\n"))
	}
	return p.parse()
}

// LazyBlock is a block of which ParseFileLazily has parsed only the header.
type LazyBlock struct{ chunk chunk }

// Parse returns the block's body, or nil if it has syntax errors, which Sources.ParseFile can report.
func (p *LazyBlock) Parse() *hclsyntax.Body {
	body, diagnostics := p.chunk.parse()
	if len(diagnostics) > 0 || len(body.Blocks) != 1 || len(body.Attributes) > 0 {
		return nil
	}
	return body.Blocks[0].Body
}
