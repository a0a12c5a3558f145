// Package templates contains the projects that `howdah init` installs: the starter and the examples.
package templates

import (
	"embed"
	"io/fs"
)

// The patterns exclude the files that `howdah build` and `howdah apply` write into an example's directory.
//
//go:embed starter examples/*/*.hcl examples/*/lib examples/*/src examples/*/scripts examples/*/tests
var files embed.FS

// fs.Sub fails only for an invalid path.
var (
	// Starter is the default project.
	Starter, _ = fs.Sub(files, "starter")
	// Examples has one directory for each example project.
	Examples, _ = fs.Sub(files, "examples")
)
