package eval

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v4"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

func hashText(newHash func() hash.Hash) func(string) string {
	return func(text string) string {
		h := newHash()
		h.Write([]byte(text))
		return hex.EncodeToString(h.Sum(nil))
	}
}

func base64Decode(c *invocation) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(c.stringArg(0))
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the result is not UTF-8 text")
	}
	return cty.StringVal(string(data)), err
}

// yamlDecode avoids the library's function, which walks the result's type: aliases can make that exponential.
func yamlDecode(c *invocation) (cty.Value, error) {
	document := []byte(c.stringArg(0))
	decoded, err := ctyyaml.Standard.Unmarshal(document, cty.DynamicPseudoType)
	if err != nil {
		return cty.NilVal, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return cty.NilVal, err
	}
	if date := findRewrittenDate(&root); date != nil {
		return c.reportStaticError(c.at, diag.WrongType,
			"Line %d of this YAML has the unquoted date %s, which would be decoded as %s; put it in quotes.",
			date.Line, date.Value, parseYAMLScalar(date.Value).AsString()), nil
	}
	return decoded, nil
}

var yamlTimestamp = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?([Tt ]+\d[\d:.Z+-]*)?$`)

// findRewrittenDate returns the first plain scalar under node that decodes as a timestamp of another spelling, or nil.
func findRewrittenDate(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && yamlTimestamp.MatchString(node.Value) {
		if decoded := parseYAMLScalar(node.Value); isString(decoded) && decoded.AsString() != node.Value {
			return node
		}
	}
	for _, child := range node.Content {
		if date := findRewrittenDate(child); date != nil {
			return date
		}
	}
	return nil
}

func parseYAMLScalar(text string) cty.Value {
	value, err := ctyyaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

func checkJSONSyntax(c *invocation) error {
	var raw json.RawMessage
	return json.Unmarshal([]byte(c.stringArg(0)), &raw)
}

func checkDigitLimit(c *invocation) error {
	if c.args[0].Type() == cty.String && len(c.stringArg(0)) > schema.MaxDigits {
		return limitError(fmt.Sprintf("A number may have at most %d digits.", schema.MaxDigits))
	}
	return nil
}

func checkIndentLimits(c *invocation) error {
	spaces, _ := c.args[0].AsBigFloat().Float64()
	if spaces < 0 {
		return function.NewArgErrorf(0, "it cannot be negative")
	}
	return checkTextLimit(spaces * float64(1+strings.Count(c.stringArg(1), "\n")))
}

func checkTextLimit(bytes float64) error {
	if bytes > schema.MaxStringBytes {
		return limitError(textLimitMessage)
	}
	return nil
}

// replace records a replacement that has emptied a path segment, as that of DAY in "/data/DAY".
func replace(c *invocation) (cty.Value, error) {
	result, err := replaceText(c)
	if err == nil && countEmptySegments(result.AsString()) > countEmptySegments(c.stringArg(0)) {
		part := pathguard.Computed(el.Text(result.AsString()), [][]pathguard.Part{emptySegment})
		result = c.scope.WithParts(result, []pathguard.Part{part})
	}
	return result, err
}

func countEmptySegments(path string) int { return strings.Count(path+"/", "//") }

// replaceText treats an argument between slashes as a regular expression, as Terraform's replace does.
func replaceText(c *invocation) (cty.Value, error) {
	text, old, replacement := c.stringArg(0), c.stringArg(1), c.stringArg(2)
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		if err := checkTextLimit(float64(strings.Count(text, old)) * float64(len(replacement))); err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(strings.ReplaceAll(text, old, replacement)), nil
	}
	pattern, err := regexp.Compile(old[1 : len(old)-1])
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	matches := len(pattern.FindAllStringIndex(text, schema.MaxElements))
	if err := checkTextLimit(float64(matches*len(replacement) + strings.Count(replacement,
		"$")*len(text))); err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
}

func join(c *invocation) (cty.Value, error) {
	var parts []cty.Value
	for i, list := range c.args[1:] {
		for _, item := range list.AsValueSlice() {
			if item.IsNull() {
				return cty.NilVal, function.NewArgErrorf(i+1, "an element is null; compact removes those")
			}
			if len(parts) > 0 {
				parts = append(parts, c.args[0])
			}
			parts = append(parts, item)
		}
	}
	joined := c.concatenate(parts, c.at, func(i int) bool { return i%2 == 1 })
	if isString(c.args[0]) && strings.Contains(c.stringArg(0), "/") && (isString(joined) || IsRunTime(joined)) {
		return c.recordRemovedSegment(joined, parts), nil
	}
	return joined, nil
}

// parseEL implements el("wf:id()").
func parseEL(c *invocation) (cty.Value, error) {
	if strings.HasPrefix(strings.TrimSpace(c.stringArg(0)), "${") {
		return cty.NilVal, function.NewArgErrorf(0, "omit the ${ and }")
	}
	expr, err := el.ParseExpr(c.stringArg(0))
	if err == nil {
		err = el.Check(expr)
	}
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	return RunTime(expr), nil
}

// markLiteral implements literal("..."), which marks its argument as plain text even if it resembles EL.
func markLiteral(c *invocation) (cty.Value, error) {
	result := c.buildRunTimeValue(c.at, c.args, func(args []el.Expr) (el.Expr, error) {
		parts := slices.Clone(el.Parts(args[0]))
		for i, part := range parts {
			if text, ok := part.(el.Text); ok {
				parts[i] = el.Literal(text)
			}
		}
		return el.Concat(parts...), nil
	})
	return c.scope.WithParts(result, c.scope.RecordedParts(c.args[0])), nil
}

func compareTimes(c *invocation) (cty.Value, error) {
	var times [2]time.Time
	for i := range times {
		var err error
		times[i], err = time.Parse(time.RFC3339, c.stringArg(i))
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(i, "a time such as 2027-01-31T06:00:00Z is required")
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}
