package config

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
)

// lazyBlocks has the root module's workflows, which are parsed only while they are analyzed, so that the syntax trees
// of a large project are never all in memory.
type lazyBlocks struct {
	// mutex guards byPlaceholder while files are loaded. After that the map is only read.
	mutex sync.Mutex
	// byPlaceholder has each block by the empty body that represents it.
	byPlaceholder  map[*hclsyntax.Body]*lazyBlock
	hasSyntaxError atomic.Bool
}

type lazyBlock struct {
	*syntax.LazyBlock
	isChecked atomic.Bool
}

func (l *lazyBlocks) add(blocks map[*hclsyntax.Body]*syntax.LazyBlock) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byPlaceholder == nil {
		l.byPlaceholder = map[*hclsyntax.Body]*lazyBlock{}
	}
	for placeholder, block := range blocks {
		l.byPlaceholder[placeholder] = &lazyBlock{LazyBlock: block}
	}
}

// parseBody returns the body of a top-level block, which it parses and checks if body is a placeholder.
func (p *Project) parseBody(body *hclsyntax.Body) *hclsyntax.Body {
	block := p.lazyBlocks.byPlaceholder[body]
	if block == nil {
		return body
	}
	block.isChecked.Store(true)
	parsed := block.Parse()
	if parsed == nil {
		p.lazyBlocks.hasSyntaxError.Store(true)
		return body
	}
	decode.CheckSchema(p.Collector, parsed, schema.Workflow)
	return parsed
}

// ParseRemainingBlocks checks the syntax and schema of the workflows that have not been analyzed.
func (p *Project) ParseRemainingBlocks() {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for placeholder, block := range p.lazyBlocks.byPlaceholder {
		if !block.isChecked.Load() {
			group.Go(func() error {
				p.parseBody(placeholder)
				return nil
			})
		}
	}
	_ = group.Wait() // Errors go to the collector.
}

// HasUnreportedSyntaxError reports whether a lazily parsed block is invalid. ParseEagerly reports the error.
func (p *Project) HasUnreportedSyntaxError() bool { return p.lazyBlocks.hasSyntaxError.Load() }
