// Command parse is the lower bound for validate: it parses the .hcl files of the current directory on all cores.
package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"
)

func main() {
	names, _ := filepath.Glob("*.hcl") // The pattern is valid.
	files := make([]*hcl.File, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			text, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			var diagnostics hcl.Diagnostics
			files[i], diagnostics = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
			if diagnostics.HasErrors() {
				return diagnostics
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
}
