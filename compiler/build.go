package compiler

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/analysis"
	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/lint"
	"github.com/howdah-hcl/howdah/compiler/lower"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/release"
)

// compilation is the state of one pass over a project. It implements lower.Callees.
type compilation struct {
	*config.Project
	analyzer     *analysis.Analyzer
	linter       *lint.Linter
	environment  *lower.Environment
	units        map[release.Address]*unit
	hasCallCycle atomic.Bool
}

// unit is one application with its results. Neither result is locked while it is built, since applications that call
// one another could deadlock. Two goroutines build the same bytes, and the first result is kept.
type unit struct {
	*config.Application
	lowered, relocated atomic.Pointer[lower.Application]
}

func (c *compilation) run(ctx context.Context, concurrency int) *release.Release {
	defer c.RecoverPanic(diag.NoRange)
	c.Load()
	if c.Target == nil || c.ExceedsLimits {
		return nil
	}
	c.analyzer = analysis.New(c.Project)
	c.linter = &lint.Linter{Target: c.Target, Tree: c.Files.Tree}
	c.environment = &lower.Environment{Target: c.Target, Version: c.Version, Tree: c.Files.Tree, Callees: c}
	c.units = make(map[release.Address]*unit, len(c.Applications))
	for _, app := range c.Applications {
		c.units[app.Address] = &unit{Application: app}
	}
	for _, dataset := range c.Datasets {
		c.linter.CheckDataset(c.Collector, c.analyzer.Dataset(dataset))
	}
	c.buildAll(ctx, concurrency)
	if ctx.Err() != nil || c.HasUnreportedSyntaxError() {
		return nil
	}

	c.ParseRemainingBlocks()
	apps := make([]*lower.Application, 0, len(c.units))
	for _, u := range c.units {
		if lowered := u.lowered.Load(); lowered != nil {
			apps = append(apps, lowered)
		}
	}
	compiled := c.environment.Assemble(c.Collector, c.Name, apps)
	c.AddAdoptions(compiled)
	c.AddMoves(compiled)
	return compiled
}

// buildAll builds the applications concurrently. Once a size limit is exceeded it builds only the first instance of
// each block, since every further one could reach the limit again. That is decided between batches, so that the
// diagnostics do not depend on timing.
func (c *compilation) buildAll(ctx context.Context, concurrency int) {
	const maxBatchSize = 128
	attempted := map[hcl.Range]bool{}
	remaining := c.Applications
	batchSize := 2
	for len(remaining) > 0 && !c.HasUnreportedSyntaxError() {
		batch := remaining[:min(batchSize, len(remaining))]
		remaining, batchSize = remaining[len(batch):], min(2*batchSize, maxBatchSize)
		hasExceededLimit := c.HasExceededLimit()
		var group errgroup.Group
		group.SetLimit(concurrency)
		for _, app := range batch {
			if ctx.Err() != nil || hasExceededLimit && attempted[app.Instance.Range] {
				continue
			}
			attempted[app.Instance.Range] = true
			group.Go(func() error {
				defer c.RecoverPanic(app.Instance.Range)
				c.build(c.units[app.Address], nil)
				return nil
			})
		}
		_ = group.Wait() // Errors go to the collector.
	}
}

// build returns an application as it is deployed at its own path. callers are the applications that are waiting for it.
func (c *compilation) build(u *unit, callers []release.Address) *lower.Application {
	if u.lowered.Load() == nil {
		analyzed := c.analyze(u, callers)
		c.linter.CheckApplication(analyzed.Diagnostics, analyzed.Model)
		options := lower.Options{Validators: analyzed.Validators}
		u.lowered.CompareAndSwap(nil, c.environment.Lower(analyzed.Diagnostics, analyzed.Model, options))
	}
	return u.lowered.Load()
}

// analyze returns the model of an application, and builds the applications that it calls.
func (c *compilation) analyze(u *unit, callers []release.Address) analysis.Result {
	stack := append(slices.Clip(callers), u.Address)
	return c.analyzer.Analyze(u.Application, func(callee *config.Application, reference hcl.Range) *model.Signature {
		start := slices.Index(stack, callee.Address)
		if start < 0 {
			return c.build(c.units[callee.Address], stack).Signature
		}
		var cycle strings.Builder
		for _, address := range stack[start:] {
			cycle.WriteString(string(address) + " -> ")
		}
		c.hasCallCycle.Store(true)
		c.Errorf(reference, diag.Cycle, "These start one another without end: %s%s. A workflow that repeats itself "+
			"on purpose names itself with app_path.", &cycle, callee.Address)
		return nil
	})
}

// GetLowered implements lower.Callees.
func (c *compilation) GetLowered(address release.Address) *lower.Application {
	return c.units[address].lowered.Load()
}

// GetRelocated implements lower.Callees. Analyzing the application again is cheaper than keeping every model.
func (c *compilation) GetRelocated(address release.Address) *lower.Application {
	u := c.units[address]
	if c.hasCallCycle.Load() {
		// The calls of a second analysis could follow the cycle, and nothing is deployed.
		return u.lowered.Load()
	}
	if u.relocated.Load() == nil {
		analyzed := c.analyze(u, nil)
		options := lower.Options{Validators: analyzed.Validators, IsRelocated: true}
		u.relocated.CompareAndSwap(nil, c.environment.Lower(analyzed.Diagnostics, analyzed.Model, options))
	}
	return u.relocated.Load()
}
