package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// The target of a project that declares none.
const (
	localTarget   = "local"
	localRoot     = ".howdah/local"
	localNameNode = "hdfs://localhost:8020"
)

// targetBlock is the selected target. Its settings are evaluated one by one, so
// that they can use variables and one another, and variables can come from it.
type targetBlock struct {
	*Project
	block    decode.UnevaluatedBlock
	settings *SymbolTable
	// variables has the value of the setting of that name.
	variables     *SymbolTable
	checkVariable func(name string, source hcl.Range, origin string)
}

func (p *Project) selectTarget() *targetBlock {
	t := &targetBlock{
		Project: p, settings: p.newTable("target", "setting of the target"), variables: p.newTable("target", "setting"),
		block: decode.UnevaluatedBlock{Schema: schema.Target, Labels: []string{localTarget}, Source: &hclsyntax.Body{}},
	}
	blocks := p.root.listBlocks("target")
	names := p.newTable("target", "target")
	var defaults []decode.UnevaluatedBlock
	for _, block := range blocks {
		names.Declare(block.Name(), block.Range, nil)
		if expr := block.Expr("default"); expr != nil &&
			eval.NewScope(p.Collector, p.Files, ".").EvaluateAs(expr, cty.Bool, `"default"`).RawEquals(cty.True) {
			defaults = append(defaults, block)
		}
	}
	if len(defaults) > 1 {
		p.Errorf(defaults[1].Range, diag.TwoDefaultTargets, "Target %q has default = true too. Keep one.",
			defaults[0].Name())
	}
	named := slices.IndexFunc(blocks, func(block decode.UnevaluatedBlock) bool {
		return block.Name() == p.input.Target
	})
	switch {
	case named >= 0:
		t.block = blocks[named]
	case p.input.Target == localTarget || p.input.Target == "" && len(blocks) == 0:
	case p.input.Target != "":
		p.Errorf(diag.NoRange, diag.UnknownTarget, "There is no target named %q.%s", p.input.Target,
			diag.Suggest(p.input.Target, append(names.names, localTarget)))
	case len(defaults) > 0:
		t.block = defaults[0]
	case len(blocks) == 1:
		t.block = blocks[0]
	default:
		p.Errorf(diag.NoRange, diag.NoTargetChosen,
			"The project has the targets %s. Select one with --target or HOWDAH_TARGET, or give one default = true.",
			strings.Join(names.names, ", "))
	}
	return t
}

// getScopedBlock returns the block in the root module's scope, which is complete only once the target is selected.
func (t *targetBlock) getScopedBlock() decode.UnevaluatedBlock {
	return t.block.WithScope(t.root.Scope)
}

func (t *targetBlock) isImplicit() bool { return t.block.Range == diag.NoRange }

func (t *targetBlock) rangeOf(name string) hcl.Range {
	if expr := t.block.Expr(name); expr != nil {
		return expr.Range()
	}
	return t.block.Range
}

// getString returns a string setting, or "" after an error.
func (t *targetBlock) getString(name string) string {
	if value, _ := t.settings.lookup(name, t.rangeOf(name)); value.IsKnown() {
		return value.AsString()
	}
	return ""
}

func (t *targetBlock) newNamespace() cty.Value {
	t.settings.Declare("name", t.block.Range, func() cty.Value { return cty.StringVal(t.block.Name()) })
	t.settings.Declare("paused", t.block.Range, func() cty.Value {
		return cty.BoolVal(t.getScopedBlock().EvaluateSetting("paused").Bool("paused", false))
	})
	for _, setting := range []struct {
		name string
		// resolve checks the declared value, or returns the default for "".
		resolve func(declared string) string
	}{
		{"root", t.resolveRoot}, {"name_node", t.resolveNameNode}, {"resource_manager", t.resolveResourceManager},
		{"cluster_path", t.resolveClusterPath},
		{"user", func(user string) string { return cmp.Or(user, t.input.User) }},
		{"name_prefix", func(prefix string) string { return prefix }},
		{"platform", t.resolvePlatform}, {"oozie_version", t.resolveVersion},
		{"oozie_url", func(declared string) string {
			return t.checkURL("oozie_url", cmp.Or(declared, t.input.OozieURL))
		}},
		{"yarn_url", func(declared string) string { return t.checkURL("yarn_url", declared) }},
	} {
		t.settings.Declare(setting.name, t.block.Range, func() cty.Value {
			body := t.getScopedBlock().EvaluateSetting(setting.name)
			if body.IsInvalid(setting.name) {
				return cty.DynamicVal
			}
			return cty.StringVal(setting.resolve(body.String(setting.name)))
		})
	}
	t.settings.Declare("webhdfs_url", t.block.Range, t.readWebHDFSURLs)
	t.variables.Declare("variables", t.block.Range, t.readVariables)
	return t.settings.Value()
}

// readWebHDFSURLs returns a string, unless the setting is a list.
func (t *targetBlock) readWebHDFSURLs() cty.Value {
	const name = "webhdfs_url"
	body := t.getScopedBlock().EvaluateSetting(name)
	var addresses []cty.Value
	for _, declared := range body.Strings(name) {
		addresses = append(addresses, cty.StringVal(t.checkURL(name, declared)))
	}
	switch {
	case body.IsInvalid(name):
		return cty.DynamicVal
	case len(addresses) == 0:
		return cty.StringVal("")
	case body.IsScalar(name):
		return addresses[0]
	default:
		return cty.ListVal(addresses)
	}
}

func (t *targetBlock) listWebHDFSURLs() (addresses []string) {
	value, _ := t.settings.lookup("webhdfs_url", t.rangeOf("webhdfs_url"))
	if !value.IsKnown() {
		return nil
	}
	if value.Type() == cty.String {
		value = cty.ListVal([]cty.Value{value})
	}
	for _, address := range value.AsValueSlice() {
		if address.AsString() != "" {
			addresses = append(addresses, address.AsString())
		}
	}
	return addresses
}

func (t *targetBlock) readVariables() cty.Value {
	expr := t.block.Expr("variables")
	if expr == nil {
		return cty.EmptyObjectVal
	}
	value := t.root.Scope.AsInput().Evaluate(expr)
	if !eval.IsMapping(value) {
		if value.IsKnown() {
			t.Errorf(expr.Range(), diag.WrongType, `"variables" is a map such as { queue = "etl" }, and this is %s.`,
				eval.Describe(value))
		}
		return cty.DynamicVal
	}
	for name := range value.AsValueMap() {
		t.checkVariable(name, expr.Range(), "The target")
	}
	return value
}

func (t *targetBlock) lookupVariable(name string) (variableValue, bool) {
	source := t.rangeOf("variables")
	// In a map literal each entry is evaluated on its own, so it may use other variables.
	if literal, ok := t.block.Expr("variables").(*hclsyntax.ObjectConsExpr); ok {
		hasLiteralKeys := true
		for _, item := range literal.Items {
			key, diagnostics := item.KeyExpr.Value(nil)
			hasLiteralKeys = hasLiteralKeys && !diagnostics.HasErrors()
			if hasLiteralKeys && key.RawEquals(cty.StringVal(name)) {
				value := t.root.Scope.AsInput().Evaluate(item.ValueExpr)
				return variableValue{value: value, source: item.ValueExpr.Range()}, true
			}
		}
		if hasLiteralKeys {
			return variableValue{}, false
		}
	}
	values, _ := t.variables.lookup("variables", source)
	if !values.IsKnown() {
		return variableValue{value: cty.DynamicVal, source: source}, true
	}
	value, found := values.AsValueMap()[name]
	return variableValue{value: value, source: source}, found
}

var (
	schemePattern     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)
	hdfsRootPattern   = regexp.MustCompile(`^(hdfs://[\w.:\[\]-]*)(/.*)?$`)
	fileSystemPattern = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://[\w.:@\[\]-]*/?$`)
)

// evaluate evaluates the rest of the block.
func (t *targetBlock) evaluate() *release.Target {
	t.settings.EvaluateAll()
	t.variables.EvaluateAll()
	body := t.getScopedBlock().EvaluatePartial()
	if !t.isImplicit() {
		t.getScopedBlock().RequiredExpr("root")
	}
	target := &release.Target{
		Name:            t.block.Name(),
		Root:            t.getString("root"),
		NameNode:        t.getString("name_node"),
		ResourceManager: t.getString("resource_manager"),
		ClusterPath:     t.getString("cluster_path"),
		OozieURL:        t.getString("oozie_url"),
		YARNURL:         t.getString("yarn_url"),
		YARNHosts:       t.checkHostPatterns("yarn_hosts", body.Strings("yarn_hosts")),
		User:            t.getString("user"),
		OozieVersion:    cmp.Or(t.getString("oozie_version"), schema.Oozie52.String()),
		NamePrefix:      t.getString("name_prefix"),
		RenamedFrom:     body.String("renamed_from"),
		CAFile:          t.resolveLocalFile(body.String("ca_file")),
		Paused:          body.Bool("paused", false),
		KeepReleases:    body.IntAtLeast(t.Collector, "keep_releases", 1, schema.DefaultKeepReleases),
		Server:          readServer(t.Collector, body.Nested("server")),
	}
	target.SetWebHDFSURLs(t.listWebHDFSURLs())
	if platform := t.getString("platform"); platform != schema.Apache {
		target.Platform = platform
	}
	if fileSystem, dir := splitRoot(target.Root); fileSystem == "hdfs://" {
		target.Root = target.NameNode + dir
	} else if fileSystem == "" && target.WebHDFSURL != "" {
		t.Errorf(t.rangeOf("webhdfs_url"), diag.ConflictingSettings,
			"webhdfs_url is a protocol for an hdfs:// root, and this root is a local directory.")
	}
	if block := body.Nested("kerberos"); block != nil {
		target.Kerberos = &release.Kerberos{Principal: block.String("principal"),
			Keytab: t.resolveLocalFile(block.String("keytab"))}
		if target.Kerberos.Keytab != "" && !block.Has("principal") {
			t.Errorf(block.Range, diag.MissingSetting, `With a keytab, kerberos needs "principal". Add it.`)
		}
	}
	return target
}

func (t *targetBlock) resolveLocalFile(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return t.Files.Tree.AbsolutePath(source.Resolve(".", name))
}

func readServer(diagnostics *diag.Collector, block *model.Block) release.Server {
	server := schema.DefaultServer()
	if block == nil {
		return server
	}
	server.Timezone = cmp.Or(block.String("timezone"), server.Timezone)
	if !serverZonePattern.MatchString(server.Timezone) {
		diagnostics.Errorf(block.RangeOf("timezone"), diag.InvalidValue,
			`A server's processing time zone is "UTC" or an offset such as "GMT+0530".`)
		server.Timezone = "UTC"
	}
	server.MaxRetries = block.IntAtLeast(diagnostics, "max_retries", 0, server.MaxRetries)
	server.MaxWorkflowBytes = block.IntAtLeast(diagnostics, "max_workflow_bytes", 1, server.MaxWorkflowBytes)
	server.MaxNodeName = block.IntAtLeast(diagnostics, "max_node_name", 1, server.MaxNodeName)
	server.MinFrequencyMinutes = block.IntAtLeast(diagnostics, "min_frequency_minutes", 1, server.MinFrequencyMinutes)
	server.MaxTimeoutMinutes = block.IntAtLeast(diagnostics, "max_timeout_minutes", 1, server.MaxTimeoutMinutes)
	server.MaxThrottle = block.IntAtLeast(diagnostics, "max_throttle", 1, server.MaxThrottle)
	server.RetryCodes = append(server.RetryCodes, block.Strings("retry_codes")...)
	server.HasSafeForks = block.Bool("safe_forks", false)
	if block.Has("file_systems") {
		server.FileSystems = block.Strings("file_systems")
	}
	return server
}
