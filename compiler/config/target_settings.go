package config

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// This file checks the values of a target's settings, and supplies their defaults.

func (t *targetBlock) resolveRoot(root string) string {
	if root == "" && t.isImplicit() {
		root = localRoot
	}
	match := hdfsRootPattern.FindStringSubmatch(root)
	switch {
	case root == "" && t.block.Expr("root") != nil:
		t.Errorf(t.rangeOf("root"), diag.EmptyValue, `"root" cannot be empty.`)
	case root == "":
	case match != nil:
		return match[1] + t.checkClusterPath("root", match[2])
	case schemePattern.MatchString(root):
		t.Errorf(t.rangeOf("root"), diag.InvalidRoot,
			"A root is an hdfs:// URI or a local directory. Behind viewfs, name the name service that contains it; "+
				"to go through WebHDFS, keep the hdfs:// root and set webhdfs_url.")
	case filepath.IsAbs(root):
		return filepath.Clean(root)
	default:
		return t.Files.Tree.AbsolutePath(source.Resolve(".", root))
	}
	return ""
}

func (t *targetBlock) checkClusterPath(setting, declared string) string {
	cleaned := path.Clean("/" + declared)
	if cleaned == "/" || !path.IsAbs(declared) {
		t.Errorf(t.rangeOf(setting), diag.InvalidRoot, "%q needs an absolute directory of its own, such as /apps/%s.",
			setting, cmp.Or(t.Name, "analytics"))
	} else if err := model.CheckDeployedPath(cleaned[1:]); err != nil {
		t.ReportError(t.rangeOf(setting), diag.InvalidRoot, err)
	}
	return cleaned
}

// splitRoot returns an hdfs:// root's file system and path, and nothing for a local one.
func splitRoot(root string) (fileSystem, dir string) {
	if scheme, authority, absolutePath := release.SplitURI(root); scheme == "hdfs" {
		return "hdfs://" + authority, absolutePath
	}
	return "", ""
}

func (t *targetBlock) resolveNameNode(declared string) string {
	if declared != "" {
		if !fileSystemPattern.MatchString(declared) {
			t.Errorf(t.rangeOf("name_node"), diag.InvalidValue,
				"name_node is a file system with no path, such as hdfs://nameservice1 or hdfs://host:8020.")
		}
		scheme, authority, _ := strings.Cut(declared, "://")
		return scheme + "://" + strings.TrimSuffix(authority, "/")
	}
	fileSystem, _ := splitRoot(t.getString("root"))
	if fileSystem == "hdfs://" {
		t.Errorf(t.rangeOf("root"), diag.InvalidRoot,
			"This root names no name node. Write hdfs://HOST:PORT/... or hdfs://NAMESERVICE/..., or set name_node.")
	}
	return cmp.Or(fileSystem, localNameNode)
}

func (t *targetBlock) resolveResourceManager(declared string) string {
	if declared != "" {
		if strings.ContainsAny(declared, "/ \t\n&<>\"'$") {
			t.Errorf(t.rangeOf("resource_manager"), diag.InvalidValue,
				"resource_manager is YARN's RPC address, such as yarn-rm:8032; it is not a URL.")
		}
		return declared
	}
	host := "localhost"
	if nameNode, err := url.Parse(t.getString("name_node")); err == nil {
		host = cmp.Or(nameNode.Hostname(), host)
	}
	address := net.JoinHostPort(host, "8032")
	if fileSystem, _ := splitRoot(t.getString("root")); fileSystem != "" {
		t.Warnf(t.block.Range, diag.NoResourceManager,
			"Actions will be sent to %s, which is a guess. Set resource_manager.", address)
	}
	return address
}

func (t *targetBlock) resolveClusterPath(declared string) string {
	_, dir := splitRoot(t.getString("root"))
	switch {
	case declared == "":
		return cmp.Or(dir, "/apps/"+cmp.Or(t.Name, "howdah"))
	case dir != "":
		t.Errorf(t.rangeOf("cluster_path"), diag.ConflictingSettings,
			"cluster_path is for a local root; this root is on the cluster already. Remove it.")
	}
	return t.checkClusterPath("cluster_path", declared)
}

func (t *targetBlock) resolvePlatform(declared string) string {
	if platform := schema.LookupPlatform(declared); platform != nil {
		return platform.Name
	}
	var names []string
	for _, platform := range schema.Platforms {
		names = append(names, strconv.Quote(platform.Name))
	}
	t.Errorf(t.rangeOf("platform"), diag.InvalidValue, "platform is one of %s, and not %q.", strings.Join(names, ", "),
		declared)
	return schema.Apache
}

func (t *targetBlock) resolveVersion(declared string) string {
	minorVersion := cmp.Or(declared, schema.LookupPlatform(t.getString("platform")).Version.String())
	if parts := strings.Split(minorVersion, "."); len(parts) == 3 {
		minorVersion = parts[0] + "." + parts[1]
	}
	if _, known := schema.Versions[minorVersion]; !known {
		t.Errorf(t.rangeOf("oozie_version"), diag.InvalidValue, `oozie_version is "5.2", "5.1" or "4.3", and not %q.`,
			declared)
		return schema.Oozie52.String()
	}
	return minorVersion
}

func (t *targetBlock) checkURL(setting, declared string) string {
	if declared == "" {
		return ""
	}
	source := t.rangeOf(setting)
	if t.block.Expr(setting) == nil {
		source, setting = diag.NoRange, "OOZIE_URL"
	}
	switch address, err := url.Parse(declared); {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		t.Errorf(source, diag.InvalidURL, "%s must start with http:// or https:// and name a host.", setting)
	case address.User != nil:
		t.Errorf(source, diag.InvalidURL, "%s cannot contain a user or password, since saved plans and messages show "+
			"it. Pass the password in the environment.", setting)
	}
	return strings.TrimRight(declared, "/")
}

// hostPattern matches a host name or an IPv4 address in which * stands for any text.
var hostPattern = regexp.MustCompile(`^[\w.*-]*\w[\w.*-]*$`)

func (t *targetBlock) checkHostPatterns(setting string, patterns []string) []string {
	for _, pattern := range patterns {
		if !hostPattern.MatchString(pattern) {
			t.Errorf(t.rangeOf(setting), diag.InvalidURL, `%s contains %q; expected a host name with no scheme or port, `+
				`or a pattern such as "*.hadoop.example.org".`, setting, pattern)
		}
	}
	return patterns
}

var serverZonePattern = regexp.MustCompile(`^(UTC|GMT[+-]\d{4})$`)
