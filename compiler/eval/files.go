package eval

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// Files reads and caches a project's files.
type Files struct {
	Tree    *source.Tree
	Sources *syntax.Sources

	texts     source.Cache[string, cty.Value]
	templates source.Cache[string, hclsyntax.Expression]
	// heavyWork is kept here because every scope of a project shares its Files.
	heavyWork     atomic.Int64
	provenance    provenance
	lossyLiterals lossyLiterals
}

func (f *Files) readText(resolved string) (cty.Value, error) {
	return f.texts.Load(resolved, func() (cty.Value, error) {
		data, err := f.Tree.ReadText(resolved, schema.MaxStringBytes)
		return cty.StringVal(string(data)), err
	})
}

func (f *Files) parseTemplate(resolved string) (hclsyntax.Expression, error) {
	return f.templates.Load(resolved, func() (hclsyntax.Expression, error) {
		text, err := f.readText(resolved)
		if err != nil {
			return nil, err
		}
		expr, diagnostics := f.Sources.ParseTemplate(resolved, []byte(text.AsString()))
		if diagnostics.HasErrors() {
			return nil, diagnostics
		}
		return expr, nil
	})
}

func (c *invocation) pathArg(i int) string { return source.Resolve(c.scope.Dir, c.stringArg(i)) }

func fileFunctions() map[string]builtin {
	return map[string]builtin{
		"file": {params: oneString, run: func(c *invocation) (cty.Value, error) {
			return c.scope.Files.readText(c.pathArg(0))
		}},
		"fileexists":   {params: oneString, run: fileExists},
		"filemd5":      fileDigest(md5.New),
		"filesha1":     fileDigest(sha1.New),
		"filesha256":   fileDigest(sha256.New),
		"filesha512":   fileDigest(sha512.New),
		"fileset":      {params: twoStrings, run: fileSet},
		"templatefile": {params: []cty.Type{cty.String, anyType}, access: passThrough, run: templateFile},
		"ship": {params: oneString, run: func(c *invocation) (cty.Value, error) {
			return newFileValue(&model.ShippedFile{Path: c.pathArg(0)}), nil
		}},
		"app_file":    {params: oneString, access: passThrough, run: appFile},
		"inline_file": {params: twoStrings, access: passThrough, run: inlineFile},
	}
}

func fileExists(c *invocation) (cty.Value, error) {
	return cty.BoolVal(c.scope.Files.Tree.IsFile(c.pathArg(0))), nil
}

func fileDigest(newHash func() hash.Hash) builtin {
	return builtin{params: oneString, run: func(c *invocation) (cty.Value, error) {
		file, err := c.scope.Files.Tree.Open(c.pathArg(0))
		if err != nil {
			return cty.NilVal, err
		}
		defer file.Close()
		digest := newHash()
		_, err = io.Copy(digest, file)
		return cty.StringVal(fmt.Sprintf("%x", digest.Sum(nil))), source.StripPath(err)
	}}
}

func fileSet(c *invocation) (cty.Value, error) {
	base := c.pathArg(0)
	prefix, pattern := doublestar.SplitPattern(path.Clean(c.stringArg(1)))
	directory := path.Join(base, prefix)
	// An empty result for a missing directory would make a plan destroy every instance of a for_each.
	if err := c.scope.Files.Tree.RequireDirectory(directory); err != nil {
		if _, isMissing := errors.AsType[*source.NotFoundError](err); isMissing {
			err = fmt.Errorf("directory %s does not exist; correct the path, or create it and commit a file such as "+
				".gitkeep", directory)
		}
		return cty.NilVal, err
	}
	matches, err := c.scope.Files.Tree.GlobIn(directory, pattern)
	if err != nil || len(matches) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	names := make([]cty.Value, len(matches))
	for i, match := range matches {
		relative, err := filepath.Rel(base, match)
		if err != nil {
			return cty.NilVal, err
		}
		names[i] = cty.StringVal(filepath.ToSlash(relative))
	}
	return cty.SetVal(names), nil
}

func templateFile(c *invocation) (cty.Value, error) {
	if name, ok := c.convertStatic(c.args[0], cty.String, c.at, "A template's path"); !ok {
		return name, nil
	}
	if !IsMapping(c.args[1]) {
		return cty.NilVal, newArgumentTypeError(1, "a map", c.args[1])
	}
	expr, err := c.scope.Files.parseTemplate(c.pathArg(0))
	if diagnostics, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return c.recordDiagnostics(cty.DynamicVal, diagnostics), nil
	} else if err != nil {
		return cty.NilVal, err
	}
	if c.templateDepth >= schema.MaxModuleDepth {
		return cty.NilVal,
			limitError(fmt.Sprintf("templatefile calls are nested more than %d deep.", schema.MaxModuleDepth))
	}
	inner := NewScope(c.scope.Collector, c.scope.Files, c.scope.Dir)
	for name, value := range c.args[1].AsValueMap() {
		inner = inner.With(name, value)
	}
	c.templateDepth++
	defer func() { c.templateDepth-- }()
	return c.convertTemplatePart(c.evaluate(expr, inner), expr), nil
}

func newFileValue(file el.Referent) cty.Value {
	return RunTime(&el.Ref{ValueType: schema.ELString, Referent: file})
}

func appFile(c *invocation) (cty.Value, error) {
	name, err := ToExpr(c.args[0])
	if text, known := el.StaticText(name); known && (text == "" || path.IsAbs(text)) {
		err = function.NewArgErrorf(0, "a path relative to the application's directory is required")
	}
	file := newFileValue(&model.AppFile{Path: name})
	directory := pathguard.Part{Expr: el.Text("/application/"), Kind: pathguard.Literal}
	return c.scope.WithParts(file, append([]pathguard.Part{directory}, c.scope.Parts(c.args[0])...)), err
}

func inlineFile(c *invocation) (cty.Value, error) {
	var texts [2]string
	for i, arg := range c.args {
		expr, _ := ToExpr(arg)
		var known bool
		texts[i], known = el.StaticText(expr)
		if !known {
			return cty.NilVal, function.NewArgErrorf(i,
				"Oozie does not evaluate EL in a file, so it cannot contain a run-time value; pass that as an "+
					"argument or in script_params")
		}
	}
	if strings.Contains(texts[0], "/") {
		return cty.NilVal, function.NewArgErrorf(0, "a file's name, with no directory, is required")
	}
	return newFileValue(&model.ShippedFile{Path: texts[0], IsInline: true, Content: texts[1]}), nil
}
