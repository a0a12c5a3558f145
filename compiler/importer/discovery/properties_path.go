package discovery

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// defaultPropertiesPattern matches the names that the compiler gives to a properties file by default.
var defaultPropertiesPattern = regexp.MustCompile(`(^|[/.])job\.properties$`)

// assignPropertiesPaths sets PropertiesPath so that no path in the tree submits another application after import.
func (t *Tree) assignPropertiesPaths(files []*sourceFile) {
	takenPaths, hasDefaultName := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		takenPaths[f.path] = true
		if defaultPropertiesPattern.MatchString(f.path) {
			hasDefaultName[path.Dir(f.path)] = true
		}
	}
	for _, d := range t.Documents {
		if d.Properties != nil && path.Ext(d.Properties.Path) == ".properties" && isDeployable(d.Properties.Path) {
			if d.Properties.Path != path.Join(d.Dir(), "job.properties") || len(t.byDir[d.Dir()]) > 1 {
				d.PropertiesPath = d.Properties.Path
			}
			continue
		}
		if !hasDefaultName[d.Dir()] {
			continue
		}
		prefix := strings.TrimSuffix(d.Path, ".xml")
		d.PropertiesPath = prefix + ".job.properties"
		for number := 2; takenPaths[d.PropertiesPath]; number++ {
			d.PropertiesPath = prefix + "-" + strconv.Itoa(number) + ".job.properties"
		}
		takenPaths[d.PropertiesPath] = true
	}
}
