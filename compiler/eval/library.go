package eval

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"maps"
	"net/url"
	"path"
	"strings"
	"sync"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

var (
	libraryOnce sync.Once
	builtins    map[string]builtin
)

// textComputingFunctions can return a path that they computed from a path among their arguments.
const textComputingFunctions = `upper lower title trimspace trim trimprefix trimsuffix chomp indent strrev substr replace
	regex regexall split basename dirname urlencode base64encode base64decode jsonencode jsondecode yamlencode yamldecode
	csvdecode`

func loadBuiltins() map[string]builtin {
	libraryOnce.Do(func() {
		builtins = ctyFunctions()
		maps.Copy(builtins, textFunctions())
		maps.Copy(builtins, collectionFunctions())
		maps.Copy(builtins, fileFunctions())
		for name := range strings.FieldsSeq(textComputingFunctions) {
			f := builtins[name]
			f.computesText = true
			builtins[name] = f
		}
		for i := range schema.ELFunctions {
			f := &schema.ELFunctions[i]
			builtins[el.HCLName(f.Name)] = newELBuiltin(f)
		}
	})
	return builtins
}

// adaptCtyFunction adapts one of cty's functions.
func adaptCtyFunction(f function.Function, access argumentAccess) builtin {
	adapted := builtin{access: access, nullable: true, unifies: true, run: func(c *invocation) (cty.Value, error) {
		return f.Call(c.args)
	}}
	for _, param := range f.Params() {
		adapted.params = append(adapted.params, param.Type)
	}
	if rest := f.VarParam(); rest != nil {
		adapted.variadic = rest.Type
	}
	return adapted
}

// withPrecondition returns f preceded by guard, for a function whose time or memory is otherwise unbounded.
func withPrecondition(f builtin, precondition func(c *invocation) error) builtin {
	run := f.run
	f.nullable = false
	f.run = func(c *invocation) (cty.Value, error) {
		if err := precondition(c); err != nil {
			return cty.NilVal, err
		}
		return run(c)
	}
	return f
}

func ctyFunctions() map[string]builtin {
	all := map[string]builtin{
		"coalescelist": adaptCtyFunction(stdlib.CoalesceListFunc, passThrough),
		"keys":         adaptCtyFunction(stdlib.KeysFunc, passThrough),
		"values":       adaptCtyFunction(stdlib.ValuesFunc, passThrough),
		"merge":        adaptCtyFunction(stdlib.MergeFunc, passThrough),
		"flatten":      adaptCtyFunction(stdlib.FlattenFunc, passThrough),
		"reverse":      adaptCtyFunction(stdlib.ReverseListFunc, passThrough),
		"slice":        adaptCtyFunction(stdlib.SliceFunc, passThrough),
		"zipmap":       adaptCtyFunction(stdlib.ZipmapFunc, passThrough),
		"concat":       adaptCtyFunction(stdlib.ConcatFunc, passThrough),
		"setproduct":   withPrecondition(adaptCtyFunction(stdlib.SetProductFunc, inspectDeeply), checkProductLimit),
		"indent":       withPrecondition(adaptCtyFunction(stdlib.IndentFunc, inspectDeeply), checkIndentLimits),
		"parseint":     withPrecondition(adaptCtyFunction(stdlib.ParseIntFunc, inspectDeeply), checkDigitLimit),
		"jsondecode": withNumberRecords(withPrecondition(adaptCtyFunction(stdlib.JSONDecodeFunc, inspectDeeply),
			checkJSONSyntax), ParseNumber),
	}
	for name, f := range map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,
		"chomp": stdlib.ChompFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"split":  stdlib.SplitFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc,
		"chunklist": stdlib.ChunklistFunc, "sort": stdlib.SortFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setsubtract": stdlib.SetSubtractFunc,
		"setunion":  stdlib.SetUnionFunc,
		"csvdecode": stdlib.CSVDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "yamlencode": ctyyaml.YAMLEncodeFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,
	} {
		all[name] = adaptCtyFunction(f, inspectDeeply)
	}
	return all
}

func textFunctions() map[string]builtin {
	return map[string]builtin{
		"upper":     adaptStringFunction(strings.ToUpper),
		"lower":     adaptStringFunction(strings.ToLower),
		"trimspace": adaptStringFunction(strings.TrimSpace),
		"urlencode": adaptStringFunction(url.QueryEscape),
		"basename":  adaptStringFunction(path.Base),
		"dirname":   adaptStringFunction(path.Dir),
		"base64encode": adaptStringFunction(func(s string) string {
			return base64.StdEncoding.EncodeToString([]byte(s))
		}),
		"md5":          adaptStringFunction(hashText(md5.New)),
		"sha1":         adaptStringFunction(hashText(sha1.New)),
		"sha256":       adaptStringFunction(hashText(sha256.New)),
		"sha512":       adaptStringFunction(hashText(sha512.New)),
		"trim":         adaptTwoStringFunction(strings.Trim, cty.StringVal),
		"trimprefix":   adaptTwoStringFunction(strings.TrimPrefix, cty.StringVal),
		"trimsuffix":   adaptTwoStringFunction(strings.TrimSuffix, cty.StringVal),
		"startswith":   adaptTwoStringFunction(strings.HasPrefix, cty.BoolVal),
		"endswith":     adaptTwoStringFunction(strings.HasSuffix, cty.BoolVal),
		"strcontains":  adaptTwoStringFunction(strings.Contains, cty.BoolVal),
		"base64decode": {params: oneString, run: base64Decode},
		"timecmp":      {params: twoStrings, run: compareTimes},
		"yamldecode":   withNumberRecords(builtin{params: oneString, run: yamlDecode}, parseYAMLScalar),
		"formatlist":   {params: oneString, variadic: cty.DynamicPseudoType, nullable: true, run: formatList},
		"glob":         {params: oneString, access: passThrough, run: markPattern},
		"replace":      {params: []cty.Type{cty.String, cty.String, cty.String}, run: replace},
		"format": {params: oneString, variadic: cty.DynamicPseudoType, access: passThrough, nullable: true,
			run: format},
		"join": {params: []cty.Type{cty.String, stringList}, variadic: stringList, access: passThrough,
			run: join},
		"el": {params: oneString, run: parseEL},
		"unchecked": {params: oneString, run: func(c *invocation) (cty.Value, error) {
			return RunTime(el.Unchecked(c.stringArg(0))), nil
		}},
		"literal": {params: oneString, access: passThrough, run: markLiteral},
	}
}

func collectionFunctions() map[string]builtin {
	return map[string]builtin{
		"length": {params: oneValue, access: selectElement, run: length},
		"lookup": {params: []cty.Type{anyType, anyType}, variadic: anyType, access: selectElement, nullable: true,
			run: lookup},
		"element":   {params: []cty.Type{anyType, anyType}, access: selectElement, run: element},
		"coalesce":  {params: oneValue, variadic: anyType, access: passThrough, nullable: true, run: coalesce},
		"contains":  {params: []cty.Type{anyType, anyType}, access: selectElement, nullable: true, run: contains},
		"index":     {params: []cty.Type{anyType, anyType}, run: indexOf},
		"compact":   {params: []cty.Type{stringList}, run: compact},
		"distinct":  {params: []cty.Type{anyList}, run: distinct},
		"range":     {params: []cty.Type{cty.Number}, variadic: cty.Number, run: numberRange},
		"sum":       {params: []cty.Type{cty.List(cty.Number)}, run: sum},
		"one":       {params: []cty.Type{anyList}, access: passThrough, run: one},
		"alltrue":   {params: []cty.Type{cty.List(cty.Bool)}, access: passThrough, run: newFoldFunction(el.And)},
		"anytrue":   {params: []cty.Type{cty.List(cty.Bool)}, access: passThrough, run: newFoldFunction(el.Or)},
		"transpose": {params: []cty.Type{cty.Map(stringList)}, run: transpose},
		"tostring":  newConversionFunction(cty.String),
		"tonumber":  {params: []cty.Type{cty.Number}, access: passThrough, nullable: true, run: toNumber},
		"tobool":    newConversionFunction(cty.Bool),
		"tolist":    newConversionFunction(anyList),
		"toset":     newConversionFunction(cty.Set(anyType)),
		"tomap":     newConversionFunction(cty.Map(anyType)),
	}
}

var (
	anyType    = cty.DynamicPseudoType
	anyList    = cty.List(anyType)
	stringList = cty.List(cty.String)
	oneString  = []cty.Type{cty.String}
	twoStrings = []cty.Type{cty.String, cty.String}
	oneValue   = []cty.Type{anyType}
)

func adaptStringFunction(f func(string) string) builtin {
	return builtin{params: oneString, run: func(c *invocation) (cty.Value, error) {
		return cty.StringVal(f(c.stringArg(0))), nil
	}}
}

func adaptTwoStringFunction[T any](f func(a, b string) T, wrap func(T) cty.Value) builtin {
	return builtin{params: twoStrings, run: func(c *invocation) (cty.Value, error) {
		return wrap(f(c.stringArg(0), c.stringArg(1))), nil
	}}
}

// newConversionFunction returns a builtin that only converts its argument to the type to.
func newConversionFunction(to cty.Type) builtin {
	return builtin{params: []cty.Type{to}, access: passThrough, nullable: true,
		run: func(c *invocation) (cty.Value, error) { return c.args[0], nil }}
}
