package release

import (
	"slices"
	"strings"
)

// Target is an evaluated target block. It contains no secret, so a saved plan stores it.
type Target struct {
	Name string `json:"name"`
	// RenamedFrom is a previous name of the target, which its root may still record.
	RenamedFrom string `json:"renamed_from,omitempty"`
	// Root is an hdfs:// URI or an absolute local directory, with no final slash.
	Root string `json:"root"`
	// NameNode is the file system that qualifies absolute paths: hdfs://host:8020.
	NameNode        string `json:"name_node"`
	ResourceManager string `json:"resource_manager"`
	// ClusterPath is the root's path on the cluster; for a local root, the path that its tree will be copied to.
	ClusterPath string `json:"cluster_path"`
	// WebHDFSURL is the first address of webhdfs_url, and AdditionalWebHDFSURLs are those of the other NameNodes.
	WebHDFSURL            string   `json:"webhdfs_url,omitempty"`
	AdditionalWebHDFSURLs []string `json:"more_webhdfs_urls,omitempty"`
	// OozieURL is the setting, or else OOZIE_URL; empty if there is neither.
	OozieURL     string `json:"oozie_url,omitempty"`
	OozieVersion string `json:"oozie_version"`
	// Platform is the name of a schema.Platform; empty for Apache's.
	Platform string `json:"platform,omitempty"`
	Server   Server `json:"server"`
	// User is the setting, or else HADOOP_USER_NAME, or else the login.
	User string `json:"user"`
	// Kerberos is nil without a kerberos block.
	Kerberos *Kerberos `json:"kerberos,omitempty"`
	// CAFile is a file of PEM certificates to trust for TLS, in addition to the system's.
	CAFile       string `json:"ca_file,omitempty"`
	NamePrefix   string `json:"name_prefix,omitempty"`
	Paused       bool   `json:"paused,omitempty"`
	KeepReleases int    `json:"keep_releases"`
	// YARNURL is the ResourceManager's web address, and YARNHosts are patterns of hosts that may receive credentials.
	YARNURL   string   `json:"yarn_url,omitempty"`
	YARNHosts []string `json:"yarn_hosts,omitempty"`
}

// ListWebHDFSURLs returns all addresses of webhdfs_url.
func (t *Target) ListWebHDFSURLs() []string {
	if t.WebHDFSURL == "" {
		return nil
	}
	return append([]string{t.WebHDFSURL}, t.AdditionalWebHDFSURLs...)
}

// SetWebHDFSURLs is the inverse of ListWebHDFSURLs.
func (t *Target) SetWebHDFSURLs(addresses []string) {
	if len(addresses) > 0 {
		t.WebHDFSURL, t.AdditionalWebHDFSURLs = addresses[0], append([]string(nil), addresses[1:]...)
	}
}

// IsLocal reports whether the root is a directory of this machine.
func (t *Target) IsLocal() bool { return !strings.HasPrefix(t.Root, "hdfs://") }

// Kerberos contains the login settings. Without a keytab, the ticket cache is used.
type Kerberos struct {
	Principal string `json:"principal,omitempty"`
	Keytab    string `json:"keytab,omitempty"`
}

// Server contains the Oozie server's settings that affect compilation, with Oozie's defaults applied.
type Server struct {
	// Timezone is oozie.processing.timezone: UTC or GMT+hhmm.
	Timezone         string   `json:"timezone"`
	MaxRetries       int      `json:"max_retries"`
	RetryCodes       []string `json:"retry_codes"`
	MaxWorkflowBytes int      `json:"max_workflow_bytes"`
	MaxNodeName      int      `json:"max_node_name"`
	// MinFrequencyMinutes is 5, or 1 if the server has the check disabled.
	MinFrequencyMinutes int      `json:"min_frequency_minutes"`
	MaxTimeoutMinutes   int      `json:"max_timeout_minutes"`
	MaxThrottle         int      `json:"max_throttle"`
	FileSystems         []string `json:"file_systems"`
	// HasSafeForks is true if forks cannot deadlock the server.
	HasSafeForks bool `json:"safe_forks,omitempty"`
}

// RetriesCode reports whether the server retries an action that has a retry and fails with the error code.
func (s Server) RetriesCode(code string) bool {
	return slices.Contains(s.RetryCodes, code) || slices.Contains(s.RetryCodes, "ALL")
}
