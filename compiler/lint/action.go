package lint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// checkRetry finds a retry that the server would cap, or would not apply to the failures that the author expects.
func checkRetry(p pass, action *model.Action) {
	retry, server := action.Nested("retry"), p.target.Server
	if retry == nil || retry.IntAtLeast(p.Collector, "max", 0, 1) == 0 {
		return
	}
	retry.IntAtLeast(p.Collector, "interval", 0, 0)
	retry.OneOf(p.Collector, "policy", "periodic", "exponential")
	if count := retry.Int("max", 0); count > server.MaxRetries {
		p.Errorf(retry.RangeOf("max"), diag.CappedSetting,
			"Oozie silently retries at most %d times, not %d. Lower it; or if the site allows more, declare that in "+
				"the target: server { max_retries = %[2]d }.", server.MaxRetries, count)
	}
	const hint = "If the site adds that code to oozie.service.LiteWorkflowStoreService.user.retry.error.code.ext, " +
		"declare that in the target: server { retry_codes = [...] }."
	switch {
	case !action.Contains(retry.Range) || slices.Contains(server.RetryCodes, "ALL"):
	case action.IsRetryIgnored(server):
		p.Errorf(retry.Range, diag.IgnoredSetting,
			"Oozie does not retry a mail that fails (EM007). Remove the retry. %s", hint)
	case action.Type() == "shell" && !slices.Contains(server.RetryCodes, "1") &&
		schema.Versions[p.target.OozieVersion] >= schema.Oozie51: // Oozie 4 reports JA018, which it retries.
		p.Warnf(retry.Range, diag.PartialRetry,
			"Oozie retries this when the cluster fails, but not when the program exits with an error (code 1). %s",
			hint)
	case action.Type() == "workflow":
		p.Warnf(retry.Range, diag.PartialRetry,
			`A sub-workflow that fails has no error code, so Oozie retries it only at a site that retries ALL codes. `+
				`Put the retry on its steps; or if the site does, declare that in the target: server { retry_codes = `+
				`["ALL"] }.`)
	}
}

func checkLocalSparkMode(p pass, action *model.Action) {
	if action.String("mode") == "cluster" && strings.HasPrefix(action.Value("master").Prefix(), "local") {
		p.Errorf(action.RangeOf("mode"), diag.ActionCannotSucceed,
			`Spark rejects mode = "cluster" with a local master. Use master = "yarn".`)
	}
}

func checkYARNSparkMode(p pass, action *model.Action) {
	implied, found := strings.CutPrefix(action.String("master"), "yarn-")
	if mode := action.String("mode"); found && mode != "" && mode != implied {
		p.Errorf(action.RangeOf("mode"), diag.ActionCannotSucceed,
			`Spark rejects this mode with master = "yarn-%s". Use master = "yarn".`, implied)
	}
}

// checkSparkSharelibProperty finds a sharelib property that names the Spark element of another platform.
func checkSparkSharelibProperty(p pass, action *model.Action) {
	if action.Type() != "spark" || action.Has("sharelib") {
		return
	}
	const prefix = schema.SharelibPropertyPrefix
	findProperty := func(key string) model.Value {
		for _, entries := range [][]model.Entry{action.Map("properties"), p.app.Block.Nested("global").Map("properties")} {
			if i := model.IndexOfKey(entries, key); i >= 0 {
				return entries[i].Value
			}
		}
		return p.app.Properties[key]
	}
	element := schema.LookupPlatform(p.target.Platform).LookupAction("spark").Element
	if findProperty(prefix + element).IsSet() {
		return
	}
	for _, other := range []string{"spark", schema.Spark3Action.Element} {
		if value := findProperty(prefix + other); value.IsSet() {
			p.Warnf(value.Range, diag.IgnoredSetting, "On this platform the action is <%s>, which ignores %s. "+
				"Set sharelib in the action instead.", element, prefix+other)
		}
	}
}

func checkStreamingCommands(p pass, action *model.Action) {
	for _, name := range []string{"mapper", "reducer"} {
		if text := action.String(name); action.Type() == "streaming" && !strings.ContainsAny(text, `'"`) &&
			strings.ContainsAny(text, "|;<>") {
			p.Errorf(action.RangeOf(name), diag.ActionCannotSucceed,
				`Streaming starts this without a shell, so | ; < and > would be plain arguments. Ship a script, or `+
					`write "bash -c '...'".`)
		}
	}
}

func checkPasswords(p pass, action *model.Action) {
	for _, entry := range action.Map("properties") {
		if text, known := entry.Static(); known && jobconf.IsSecret(entry.Key, text) {
			p.Warnf(entry.Range, diag.PlaintextPassword,
				"This value is written to workflow.xml. Use credential_provider, or a param with sensitive = true.")
		}
	}
	if password := action.Value("password"); password.IsSet() && !p.app.IsSensitive(password) {
		p.Warnf(password.Range, diag.PlaintextPassword,
			"This password is written to a file or shown in output. Use a param with sensitive = true.")
	}
}

func checkSqoopArgs(p pass, action *model.Action) {
	if action.Type() != "sqoop" {
		return
	}
	args, _ := action.SqoopArgs() // Lowering reports an unclosed quote.
	for i := 1; i < len(args); i++ {
		text, known := args[i].Static()
		switch option := args[i-1].String(); {
		case option == "--password" && !p.app.IsSensitive(args[i]):
			p.Warnf(args[i].Range, diag.PlaintextPassword,
				"This password is written to a file or shown in output. Use --password-alias with "+
					"credential_provider, or --password-file.")
		case (option == "--query" || option == "-e") && args[0].String() == "import" && known &&
			!strings.Contains(text, "$CONDITIONS"):
			p.Errorf(args[i].Range, diag.ActionCannotSucceed,
				"Sqoop rejects the import of a query without $CONDITIONS in its WHERE clause. Add it.")
		}
	}
}

func checkLauncherOptions(p pass, action *model.Action) {
	launcher := action.Nested("launcher")
	if launcher.Has("java_opts") && action.Has("java_opts") && action.Contains(launcher.RangeOf("java_opts")) {
		p.Errorf(launcher.RangeOf("java_opts"), diag.IgnoredSetting,
			"This action runs in the launcher's JVM, and its own java_opts replace these. Put all the options there.")
	}
}

var maxHeapPattern = regexp.MustCompile(`^-Xmx(\d{1,9})([mMgG])$`)

func checkHeapSize(p pass, action *model.Action) {
	block := action.Nested("launcher")
	containerMB := block.Int("memory_mb", 0)
	if containerMB <= 0 {
		return
	}
	if action.Has("java_opts") {
		block = action.Block
	}
	options, _ := block.Words("java_opts") // Lowering reports an unclosed quote.
	for _, option := range options {
		match := maxHeapPattern.FindStringSubmatch(option.String())
		if match == nil {
			continue
		}
		heapMB, _ := strconv.Atoi(match[1]) // It has at most nine digits.
		if strings.EqualFold(match[2], "g") {
			heapMB <<= 10
		}
		if heapMB > containerMB {
			p.Warnf(option.Range, diag.HeapLargerThanItsContainer,
				"YARN kills the launcher once it uses more than its memory_mb, which is %d. Lower %s, or raise that.",
				containerMB, option)
		}
	}
}
