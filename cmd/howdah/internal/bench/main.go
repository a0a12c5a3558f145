// Command bench times Howdah and its peers as whole processes, on projects generated from a seed.
// It runs from the top of the repository, through `make bench`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// row is one benchmark, or several that share their setup.
type row struct {
	name         string
	needsCluster bool
	run          func(*bench)
}

// bench is the context of one row.
type bench struct {
	ctx  context.Context
	name string
	// dir is the row's temporary directory, and bin contains the built programs.
	dir, bin string
	seed     uint64
	runs     int
	// skipPeers skips the peers.
	skipPeers bool
	cleanups  []func()
}

func main() {
	selected := flag.String("rows", ".", "run the rows that match this regular expression")
	local := flag.Bool("local", false, "skip the rows that need the test cluster")
	skipPeers := flag.Bool("alone", false, "skip the peers")
	list := flag.Bool("list", false, "only print the names of the rows")
	keep := flag.String("keep", "", "generate the projects in this directory, and keep them")
	runs := flag.Int("runs", 5, "timed runs of each command")
	seed := flag.Uint64("seed", 1, "the seed of the projects")
	flag.Parse()
	pattern, err := regexp.Compile(*selected)
	if err != nil || *runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := 0
	for _, r := range slices.Concat(compileRows, hdfsRows, growthRows, widthRows) {
		if !pattern.MatchString(r.name) || *local && r.needsCluster || ctx.Err() != nil {
			continue
		}
		fmt.Println(r.name)
		if *list {
			continue
		}
		b := &bench{ctx: ctx, name: r.name, seed: *seed, runs: *runs, skipPeers: *skipPeers}
		if err := b.run(r, *keep); err != nil {
			fmt.Fprintf(os.Stderr, "%s failed: %v\n", r.name, err)
			status = 1
		}
	}
	stop()
	os.Exit(status)
}

// failure is the panic value that aborts one row; the other rows still run.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) run(r row, keep string) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case failure:
			err = recovered
		default:
			panic(recovered)
		}
	}()
	b.bin = must(filepath.Abs("bin"))
	if keep == "" {
		b.dir = must(os.MkdirTemp("", "howdah-bench-"))
		defer os.RemoveAll(b.dir)
	} else {
		b.dir = must(filepath.Abs(filepath.Join(keep, r.name)))
		check(os.Mkdir(b.dir, 0o777))
	}
	defer func() {
		b.ctx = context.WithoutCancel(b.ctx)
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
	}()
	r.run(b)
	return nil
}

func (b *bench) path(parts ...string) string { return filepath.Join(b.dir, filepath.Join(parts...)) }

func writeFile(name, text string) {
	check(os.MkdirAll(filepath.Dir(name), 0o777))
	check(os.WriteFile(name, []byte(text), 0o666))
}

func readFile(name string) string { return string(must(os.ReadFile(name))) }
