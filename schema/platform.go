package schema

import (
	"cmp"
	"slices"
)

// Platform is a distribution that includes Oozie.
type Platform struct {
	// Name is the value of a target's platform setting.
	Name string
	// Version is the default of oozie_version.
	Version Version
	// HasSpark3 is true if a spark action compiles to Spark3Action.
	HasSpark3 bool
	// MissingActions maps each action type that the platform lacks to the remedy.
	MissingActions map[string]string
}

// The names of the platforms.
const (
	Apache     = "apache"
	Cloudera71 = "cloudera-7.1"
	Cloudera73 = "cloudera-7.3"
	EMR7       = "emr-7"
)

var missingInCloudera = map[string]string{
	"hive": "Use a hive2 action.",
	"pig":  "Port the script to Hive or Spark.",
}

// Platforms lists the values of a target's platform setting.
var Platforms = []*Platform{
	{Name: Apache, Version: Oozie52},
	{Name: Cloudera71, Version: Oozie51, HasSpark3: true, MissingActions: missingInCloudera},
	{Name: Cloudera73, Version: Oozie51, HasSpark3: true, MissingActions: missingInCloudera},
	{Name: EMR7, Version: Oozie52, MissingActions: map[string]string{
		"sqoop": `EMR 7.5 removed Sqoop; for an earlier release, set platform = "apache".`,
	}},
}

// LookupPlatform returns the platform with a name, or nil. The empty name selects Apache.
func LookupPlatform(name string) *Platform {
	i := slices.IndexFunc(Platforms, func(platform *Platform) bool { return platform.Name == cmp.Or(name, Apache) })
	if i < 0 {
		return nil
	}
	return Platforms[i]
}

// Spark3Action is the spark type as Cloudera defines it: the same children under another element and namespace.
var Spark3Action = func() *Action {
	action := *LookupAction("spark")
	action.Element, action.Schema, action.Sharelib = "spark3", "spark3-action", "spark3"
	action.Schema4, action.Since, action.RequiresResourceManager = "", Oozie51, true
	return &action
}()

// LookupAction returns the type with a label as the platform defines it, or nil.
func (p *Platform) LookupAction(name string) *Action {
	if p.HasSpark3 && name == Spark3Action.Name {
		return Spark3Action
	}
	return LookupAction(name)
}
