package auth

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// krb5Conf is the Kerberos configuration, with the settings that the library lacks.
type krb5Conf struct {
	*config.Config
	defaultCacheName string
	// canonicalizesAsFallback is true if a host's canonical name is used only when the KDC does not know the given one.
	canonicalizesAsFallback bool
}

func loadKrb5Conf() (*krb5Conf, error) {
	names := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	sections, files := krb5Sections{lines: map[string][]string{}}, filepath.SplitList(names)
	for _, file := range files {
		if _, err := os.Stat(file); len(files) > 1 && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := sections.read(file, 0); err != nil {
			return nil, fmt.Errorf("cannot read the Kerberos configuration (set by KRB5_CONFIG): %w", err)
		}
	}
	defaults := parseLibDefaults(sections.lines["libdefaults"])
	conf := &krb5Conf{
		defaultCacheName:        expandPathTokens(defaults["default_ccache_name"]),
		canonicalizesAsFallback: strings.EqualFold(defaults["dns_canonicalize_hostname"], "fallback"),
	}
	if conf.canonicalizesAsFallback {
		defaults["dns_canonicalize_hostname"] = "false"
	}
	sections.lines["libdefaults"] = formatLibDefaults(defaults)
	var err error
	conf.Config, err = config.NewFromString(sections.String())
	if _, isUnsupportedDirective := errors.AsType[config.UnsupportedDirective](err); err != nil &&
		!isUnsupportedDirective {
		return nil, fmt.Errorf("%s: %w", names, err)
	}
	return conf, nil
}

// parseLibDefaults returns the first value of each setting, as MIT Kerberos does. It omits the subsections of realms.
func parseLibDefaults(lines []string) map[string]string {
	defaults, depth := map[string]string{}, 0
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.Trim(strings.TrimSpace(value), `"`)
		switch _, isSet := defaults[key]; {
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, ";"):
		case value == "{":
			depth++
		case strings.HasPrefix(line, "}"):
			depth--
		case depth == 0 && !isSet && value != "":
			defaults[key] = value
		}
	}
	return defaults
}

// booleanSpellings are those of MIT Kerberos that the library rejects.
var booleanSpellings = map[string]string{"on": "true", "off": "false", "nil": "false"}

// formatLibDefaults returns the settings that the library can use. It rejects a whole file for one valid value that it
// does not know, such as `renew_lifetime = 0`, so such a setting keeps its default.
func formatLibDefaults(defaults map[string]string) (lines []string) {
	for key, value := range defaults {
		if strings.HasSuffix(key, "_enctypes") {
			value = strings.ReplaceAll(value, ",", " ")
		}
		line := key + " = " + cmp.Or(booleanSpellings[strings.ToLower(value)], value)
		parsed, err := config.NewFromString("[libdefaults]\n" + line)
		// A list of only families, such as `aes` or `DEFAULT`, is empty for the library.
		if err == nil && len(parsed.LibDefaults.DefaultTktEnctypeIDs) > 0 &&
			len(parsed.LibDefaults.DefaultTGSEnctypeIDs) > 0 && len(parsed.LibDefaults.PermittedEnctypeIDs) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// expandPathTokens expands the tokens of a path in krb5.conf.
func expandPathTokens(path string) string {
	uid, username := strconv.Itoa(os.Getuid()), ""
	if current, err := user.Current(); err == nil {
		username = current.Username
	}
	return strings.NewReplacer("%{uid}", uid, "%{euid}", strconv.Itoa(os.Geteuid()), "%{USERID}", uid,
		"%{username}", username, "%{TEMP}", os.TempDir()).Replace(path)
}

// krb5Sections merges a krb5.conf with the files that it includes. The library
// ignores includes, and keeps only the last of several [realms] sections.
type krb5Sections struct{ lines map[string][]string }

// includedNamePattern matches the file names that includedir reads.
var includedNamePattern = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

const maxIncludeDepth = 10

func (k krb5Sections) read(file string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", file)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	section := ""
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		switch directive, argument, _ := strings.Cut(line, " "); {
		case directive == "include":
			err = k.read(strings.TrimSpace(argument), depth+1)
		case directive == "includedir":
			err = k.readDir(strings.TrimSpace(argument), depth+1)
		case strings.HasPrefix(line, "["):
			section, _, _ = strings.Cut(line[1:], "]")
		default:
			k.lines[section] = append(k.lines[section], line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k krb5Sections) readDir(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedNamePattern.MatchString(entry.Name()) {
			err = k.read(filepath.Join(dir, entry.Name()), depth)
		}
	}
	return err
}

func (k krb5Sections) String() string {
	var text strings.Builder
	for _, section := range []string{"libdefaults", "realms", "domain_realm"} {
		fmt.Fprintf(&text, "[%s]\n%s\n", section, strings.Join(k.lines[section], "\n"))
	}
	return text.String()
}
