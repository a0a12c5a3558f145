// Package siteconf reads Hadoop's client configuration: the *-site.xml files of HADOOP_CONF_DIR.
package siteconf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// Conf is Hadoop's client configuration. The HDFS library's parser does not support includes, variables or final
// properties, and does not trim white space.
type Conf struct {
	// Dir is empty if there is no configuration.
	Dir    string
	values map[string]string
	final  map[string]bool
}

// Load reads core-site.xml and then siteFiles from dir, or if that is empty from the directory that Hadoop's own
// scripts would choose.
func Load(dir string, siteFiles ...string) (*Conf, error) {
	names := append([]string{"core-site.xml"}, siteFiles...)
	if dir != "" {
		conf, err := readDir(dir, names)
		if err == nil && conf.Dir == "" {
			return nil, fmt.Errorf("HADOOP_CONF_DIR is %s, which contains neither %s", dir, strings.Join(names, " nor "))
		}
		return conf, err
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		conf, err := readDir(filepath.Join(home, "etc", "hadoop"), names)
		if err != nil || conf.Dir != "" {
			return conf, err
		}
	}
	return readDir("/etc/hadoop/conf", names)
}

func readDir(dir string, names []string) (*Conf, error) {
	conf := &Conf{values: map[string]string{}, final: map[string]bool{}}
	for _, name := range names {
		file := filepath.Join(dir, name)
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		conf.Dir = dir
		entries, err := readConfFile(file, 0)
		if err != nil {
			return nil, fmt.Errorf("cannot read Hadoop's configuration: %w", err)
		}
		for _, entry := range entries {
			if !conf.final[entry.Key] {
				conf.values[entry.Key], conf.final[entry.Key] = strings.TrimSpace(entry.Value), entry.Final
			}
		}
	}
	return conf, nil
}

// readConfFile decodes file and the files that it includes. depth is the number of enclosing includes.
func readConfFile(file string, depth int) (jobconf.Entries, error) {
	const maxDepth = 10
	if depth > maxDepth {
		return nil, fmt.Errorf("%s includes itself", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	entries, err := jobconf.DecodeXML(data, func(href string) (jobconf.Entries, error) {
		included := strings.TrimPrefix(href, "file:")
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(file), included)
		}
		return readConfFile(included, depth+1)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return entries, nil
}

// environmentKeyPattern matches env.NAME, env.NAME:-default and env.NAME-default.
var environmentKeyPattern = regexp.MustCompile(`^env\.(\w+)(?:(:?-)(.*))?$`)

// Get returns the value of key with its references substituted. As in Hadoop, an unresolved reference remains.
func (c *Conf) Get(key string) string {
	return jobconf.Substitute(c.values[key], c.lookUpReference)
}

func (c *Conf) lookUpReference(key string) (string, bool) {
	groups := environmentKeyPattern.FindStringSubmatch(key)
	if groups == nil {
		value, found := c.values[key]
		return value, found
	}
	value, found := os.LookupEnv(groups[1])
	if operator := groups[2]; operator == "-" && !found || operator == ":-" && value == "" {
		return groups[3], true
	}
	return value, found
}

// GetList returns the comma-separated elements of the value of key.
func (c *Conf) GetList(key string) []string {
	return strings.FieldsFunc(c.Get(key), func(r rune) bool { return r == ',' || r <= ' ' })
}

// HasKeyWithPrefix reports whether any key starts with prefix.
func (c *Conf) HasKeyWithPrefix(prefix string) bool {
	for key := range c.values {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}
