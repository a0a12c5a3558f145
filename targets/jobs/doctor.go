package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// CheckStatus is the outcome of one of the doctor's checks.
type CheckStatus string

// The statuses. With Fault, the target compiles jobs that the server would reject or change.
const (
	Healthy CheckStatus = "ok"
	Warning CheckStatus = "warning"
	Fault   CheckStatus = "error"
)

// Finding is the result of one check, with the remedy if it did not pass.
type Finding struct {
	Subject string      `json:"subject"`
	Status  CheckStatus `json:"verdict"`
	Detail  string      `json:"detail"`
}

// Doctor connects to the root and to Oozie, if there is one, and compares the server with the target. It changes nothing.
func (s *Service) Doctor(ctx context.Context) []Finding {
	findings := []Finding{s.checkRoot(ctx)}
	if s.Oozie == nil {
		return append(findings, Finding{"Oozie", Warning, ErrNoOozie.Error()})
	}
	version, err := s.Oozie.GetVersion(ctx)
	if err != nil {
		return append(findings, Finding{"Oozie", Fault, err.Error()})
	}
	findings = append(findings, s.checkMode(ctx), checkVersion(s.Target.OozieVersion, version))
	findings = append(findings, s.checkPlatform(ctx, version)...)
	if settings, err := s.Oozie.GetConfiguration(ctx); err != nil {
		findings = append(findings, Finding{
			"settings", Warning, "not compared, as the server does not return them: " + err.Error(),
		})
	} else {
		findings = append(findings, compareSettings(s.Target, settings)...)
		findings = append(findings, checkFeatures(s.Source, settings)...)
	}
	return append(findings, s.checkSharelibs(ctx))
}

func (s *Service) checkRoot(ctx context.Context) Finding {
	info, err := s.Store.Stat(ctx, ".")
	if err == nil && info.Dir {
		_, err = s.Store.List(ctx, ".")
	}
	switch root := s.Target.Root; {
	case errors.Is(err, fs.ErrNotExist):
		return Finding{"root", Healthy, root + " does not exist yet; apply creates it"}
	case err != nil:
		return Finding{"root", Fault, err.Error()}
	case !info.Dir:
		return Finding{"root", Fault, root + " is a file"}
	default:
		return Finding{"root", Healthy, root + " can be read"}
	}
}

func (s *Service) checkMode(ctx context.Context) Finding {
	switch mode, err := s.Oozie.GetMode(ctx); {
	case err != nil:
		return Finding{"Oozie", Fault, err.Error()}
	case mode != oozie.NormalMode:
		return Finding{"Oozie", Fault, fmt.Sprintf("%s is in the mode %s, and accepts no jobs", s.Oozie.URL(), mode)}
	default:
		return Finding{"Oozie", Healthy, s.Oozie.URL() + " answers"}
	}
}

func checkVersion(declared, build string) Finding {
	var major, minor int
	if _, err := fmt.Sscanf(build, "%d.%d", &major, &minor); err != nil {
		return Finding{
			"version", Warning, fmt.Sprintf("the server reports the version %q, "+
				"which cannot be compared with oozie_version", build),
		}
	}
	var newestSupported schema.Version
	for _, line := range schema.Versions {
		if int(line) <= 10*major+min(minor, 9) {
			newestSupported = max(newestSupported, line)
		}
	}
	switch compiled := schema.Versions[declared]; {
	case newestSupported == 0:
		return Finding{"version", Fault, fmt.Sprintf("the server is %s, older than any that Howdah compiles for", build)}
	case compiled == newestSupported:
		return Finding{"version", Healthy, build}
	case compiled > newestSupported:
		return Finding{"version", Fault, fmt.Sprintf("the server is %s; set oozie_version = %q", build, newestSupported)}
	default:
		return Finding{
			"version", Warning, fmt.Sprintf("the server is %s; oozie_version = %q would allow more",
				build, newestSupported),
		}
	}
}

// serverSettings is a server's configuration.
type serverSettings map[string]string

func (c serverSettings) getServiceSetting(name string) string {
	return strings.TrimSpace(c["oozie.service."+name])
}

func (c serverSettings) getNumber(name string) float64 {
	number, err := strconv.ParseFloat(c.getServiceSetting(name), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func (c serverSettings) getList(names ...string) []string {
	var items []string
	for _, name := range names {
		items = append(items, strings.Fields(strings.ReplaceAll(c.getServiceSetting(name), ",", " "))...)
	}
	return items
}

func compareSettings(target *release.Target, server serverSettings) []Finding {
	declared := target.Server
	isFrequencyChecked := server.getServiceSetting("coord.check.maximum.frequency")
	shortestInterval := map[string]float64{"true": 5, "false": 1}[isFrequencyChecked]
	const retry = "LiteWorkflowStoreService.user.retry."
	findings := []Finding{
		compareZone(declared.Timezone, cmp.Or(strings.TrimSpace(server["oozie.processing.timezone"]), "UTC")),
		compareLimit("max_retries", declared.MaxRetries, server.getNumber(retry+"max"), upperLimit),
		compareList("retry_codes", declared.RetryCodes, server.getList(retry+"error.code", retry+"error.code.ext"),
			"ALL"),
		compareLimit("max_workflow_bytes", declared.MaxWorkflowBytes,
			server.getNumber("WorkflowAppService.WorkflowDefinitionMaxLength"), upperLimit),
		compareLimit("min_frequency_minutes", declared.MinFrequencyMinutes, cmp.Or(shortestInterval, math.NaN()),
			lowerLimit),
		compareLimit("max_timeout_minutes", declared.MaxTimeoutMinutes, server.getNumber("coord.default.max.timeout"),
			upperLimit),
		compareLimit("max_throttle", declared.MaxThrottle,
			server.getNumber("CallableQueueService.queue.size")*
				server.getNumber("coord.materialization.throttling.factor"), upperLimit),
		compareList("file_systems", declared.FileSystems,
			server.getList("HadoopAccessorService.supported.filesystems"), "*"),
	}
	for _, address := range []struct{ setting, value, list string }{
		{"name_node", strings.TrimPrefix(target.NameNode, "hdfs://"), "HadoopAccessorService.nameNode.whitelist"},
		{"resource_manager", target.ResourceManager, "HadoopAccessorService.jobTracker.whitelist"},
	} {
		allowed := server.getList(address.list)
		if allowed != nil &&
			!slices.ContainsFunc(allowed, func(item string) bool { return strings.EqualFold(item, address.value) }) {
			findings = append(findings, Finding{
				address.setting, Fault, "the server allows only " + strings.Join(allowed, ", "),
			})
		}
	}
	return append(findings, checkForks(declared.HasSafeForks, server))
}

func compareZone(declared, actual string) Finding {
	if strings.ReplaceAll(declared, ":", "") != actual {
		return Finding{
			"timezone", Fault, fmt.Sprintf("the target has %s; set server { timezone = %q }", declared, actual),
		}
	}
	return Finding{"timezone", Healthy, actual}
}

// limitKind is the side of a limit on which the server rejects values.
type limitKind int

const (
	upperLimit limitKind = 1
	lowerLimit limitKind = -1
)

func compareLimit(setting string, declared int, reported float64, side limitKind) Finding {
	if math.IsNaN(reported) {
		return Finding{setting, Warning, "the server does not report it"}
	}
	actual := int(reported)
	remedy := fmt.Sprintf("the target has %d; set server { %s = %d }", declared, setting, actual)
	switch cmp.Compare(declared, actual) {
	case 0:
		return Finding{setting, Healthy, strconv.Itoa(actual)}
	case int(side):
		return Finding{setting, Fault, remedy}
	default:
		return Finding{setting, Warning, remedy + " to allow what the server does"}
	}
}

func compareList(setting string, declared, actual []string, wildcard string) Finding {
	subtract := func(items, allowed []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			return slices.Contains(allowed, item) || slices.Contains(allowed, wildcard)
		})
	}
	if missing := subtract(declared, actual); len(missing) > 0 {
		return Finding{
			setting, Fault, fmt.Sprintf("the target requires %s, and the server has %s",
				strings.Join(missing, ", "), strings.Join(actual, ", ")),
		}
	}
	if additional := subtract(actual, declared); len(additional) > 0 {
		return Finding{
			setting, Warning, fmt.Sprintf("the server also has %s; add that to server { %s } to use it",
				strings.Join(additional, ", "), setting),
		}
	}
	return Finding{setting, Healthy, strings.Join(actual, ", ")}
}

func (s *Service) checkSharelibs(ctx context.Context) Finding {
	installed, err := s.Oozie.ListSharelibs(ctx)
	if err != nil {
		return Finding{"sharelib", Warning, "not compared, as the server does not list it: " + err.Error()}
	}
	neededBy := map[string]string{"oozie": "every action that runs on YARN"}
	for _, application := range s.Source.Applications {
		for _, name := range application.Sharelibs {
			neededBy[name] = cmp.Or(neededBy[name], string(application.Address))
		}
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(neededBy)) {
		if !slices.Contains(installed, name) {
			missing = append(missing, fmt.Sprintf("%s, which %s needs", name, neededBy[name]))
		}
	}
	slices.Sort(installed)
	installedList := cmp.Or(strings.Join(installed, ", "), "none")
	if missing != nil {
		return Finding{
			"sharelib", Fault, fmt.Sprintf("the server lacks %s; it has %s", strings.Join(missing, "; "), installedList),
		}
	}
	return Finding{"sharelib", Healthy, installedList}
}
