package yarn

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/targets/siteconf"
)

// addresses are the web addresses in Hadoop's client configuration. One that is not configured is empty.
type addresses struct {
	resourceManagers                     []string
	nodeManager, webProxy, historyServer string
	// logServer is the prefix of the pages of aggregated logs.
	logServer string
}

func readAddresses(conf *siteconf.Conf) addresses {
	scheme := getScheme(conf.Get("yarn.http.policy"))
	historyScheme := getScheme(conf.Get("mapreduce.jobhistory.http.policy"))
	a := addresses{
		nodeManager:   readWebAddress(conf, "yarn.nodemanager", "", scheme),
		webProxy:      formatWebAddress(scheme, conf.Get("yarn.web-proxy.address"), "9099"),
		historyServer: readWebAddress(conf, "mapreduce.jobhistory", "", historyScheme),
		logServer:     strings.TrimRight(conf.Get("yarn.log.server.url"), "/"),
	}
	if a.logServer == "" && a.historyServer != "" {
		a.logServer = a.historyServer + "/jobhistory/logs"
	}
	suffixes := []string{""}
	if strings.EqualFold(conf.Get("yarn.resourcemanager.ha.enabled"), "true") {
		suffixes = nil
		for _, id := range conf.GetList("yarn.resourcemanager.ha.rm-ids") {
			suffixes = append(suffixes, "."+id)
		}
	}
	for _, suffix := range suffixes {
		a.resourceManagers = append(a.resourceManagers, readWebAddress(conf, "yarn.resourcemanager", suffix, scheme))
	}
	a.resourceManagers = slices.DeleteFunc(a.resourceManagers, func(address string) bool { return address == "" })
	return a
}

func (a addresses) list() []string {
	return append([]string{a.nodeManager, a.webProxy, a.historyServer, a.logServer}, a.resourceManagers...)
}

func getScheme(httpPolicy string) string {
	if strings.EqualFold(httpPolicy, "HTTPS_ONLY") {
		return "https"
	}
	return "http"
}

// defaultPorts has the web ports of each daemon's key prefix, by scheme.
var defaultPorts = map[string]map[string]string{
	"yarn.resourcemanager": {"http": "8088", "https": "8090"},
	"yarn.nodemanager":     {"http": "8042", "https": "8044"},
	"mapreduce.jobhistory": {"http": "19888", "https": "19890"},
}

// readWebAddress returns the URL of the daemon whose keys have prefix and suffix.
func readWebAddress(conf *siteconf.Conf, prefix, suffix, scheme string) string {
	key := prefix + ".webapp.address"
	if scheme == "https" {
		key = prefix + ".webapp.https.address"
	}
	authority := cmp.Or(conf.Get(key+suffix), conf.Get(prefix+".hostname"+suffix))
	return formatWebAddress(scheme, authority, defaultPorts[prefix][scheme])
}

// formatWebAddress returns "" if authority is empty, has an unresolved reference, or is a wildcard bind address.
func formatWebAddress(scheme, authority, defaultPort string) string {
	parsed := url.URL{Host: authority}
	host := parsed.Hostname()
	if host == "" || strings.Contains(authority, "${") || net.ParseIP(host).IsUnspecified() {
		return ""
	}
	return scheme + "://" + net.JoinHostPort(host, cmp.Or(parsed.Port(), defaultPort))
}
