package schema

import (
	"cmp"
	"slices"
	"strings"
)

// settingsByElement maps an XML name to its HCL name, if they differ by more than hyphens and underscores.
var settingsByElement = map[string]string{
	"arg": "args", "argument": "args", "args": "split_args", "param": "script_params", "env-var": "env",
	"java-opt": "java_opts", "exec": "command", "class": "main_class", "git-uri": "uri",
	"destination-uri": "destination", "file": "files", "archive": "archives", "attachment": "attachments",
	"touchz": "touch", "job-tracker": "resource_manager", "info": "sla",
}

// SettingOfElement returns the name of the HCL setting or block that an action's element or attribute stands for.
func SettingOfElement(xmlName string) string {
	return cmp.Or(settingsByElement[xmlName], strings.ReplaceAll(xmlName, "-", "_"))
}

// ElementOfSetting returns the first element in Order that stands for the named setting, which must have one.
func (a *Action) ElementOfSetting(name string) string {
	return a.Order[slices.IndexFunc(a.Order, func(element string) bool { return SettingOfElement(element) == name })]
}

const (
	// LauncherPrefix starts the properties of an action's launcher.
	LauncherPrefix = "oozie.launcher."
	// LauncherLibPathProperty lists directories whose files are on the launcher's class path.
	LauncherLibPathProperty = LauncherPrefix + "oozie.libpath"
)

// launcherSetting is a setting of the launcher block, with its child of <launcher> and its property after
// LauncherPrefix: in Oozie 5, and in Oozie 4, whose launcher is a map task.
type launcherSetting struct{ Name, Element, Key, Oozie4Key string }

var launcherSettings = []launcherSetting{
	{"queue", "queue", "queue", "mapreduce.job.queuename"},
	{"memory_mb", "memory.mb", "memory.mb", "mapreduce.map.memory.mb"},
	{"vcores", "vcores", "vcores", "mapreduce.map.cpu.vcores"},
	{"java_opts", "java-opts", "javaopts", "mapreduce.map.java.opts"},
	{"env", "env", "env", "mapreduce.map.env"},
	{"view_acl", "view-acl", "view.acl", "mapreduce.job.acl-view-job"},
	{"modify_acl", "modify-acl", "modify.acl", "mapreduce.job.acl-modify-job"},
}

// LauncherProperty returns the property of a launcher setting, which is named as in HCL or as a child of <launcher>.
// Any other name is its own key.
func LauncherProperty(name string, version Version) string {
	i := slices.IndexFunc(launcherSettings, func(s launcherSetting) bool { return s.Name == name || s.Element == name })
	switch {
	case i < 0:
		return LauncherPrefix + name
	case version < Oozie51:
		return LauncherPrefix + launcherSettings[i].Oozie4Key
	}
	return LauncherPrefix + launcherSettings[i].Key
}

// GetLauncherEnvSeparator returns the separator of the variables in the property of the launcher's env setting.
func GetLauncherEnvSeparator(version Version) string {
	if version < Oozie51 {
		return ","
	}
	return ":"
}

// The properties of an action's configuration that settings stand for.
const (
	JobQueueProperty           = "mapreduce.job.queuename"
	TezQueueProperty           = "tez.queue.name"
	CredentialProviderProperty = "hadoop.security.credential.provider.path"
	InputDirProperty           = "mapreduce.input.fileinputformat.inputdir"
	OutputDirProperty          = "mapreduce.output.fileoutputformat.outputdir"
	OutputKeyClassProperty     = "mapreduce.job.output.key.class"
	OutputValueClassProperty   = "mapreduce.job.output.value.class"
	MapperNewAPIProperty       = "mapred.mapper.new-api"
	ReducerNewAPIProperty      = "mapred.reducer.new-api"
	// SharelibPropertyPrefix is followed by the action's element.
	SharelibPropertyPrefix = "oozie.action.sharelib.for."
)

// emptyProperty is a system property of the launcher whose value is empty. Oozie passes an empty argument to main as
// null, or drops it, but Hadoop expands a reference to this property to "".
const emptyProperty = "HOWDAH_EMPTY"

// EmptyReference is the text that stands for an empty value, and EmptyOption the JVM option that it requires.
const (
	EmptyReference = "${" + emptyProperty + "}"
	EmptyOption    = "-D" + emptyProperty + "="
)

// MapReduceClass is a setting that names a class, with its property in each of Hadoop's APIs.
type MapReduceClass struct{ Setting, New, Old string }

// MapReduceClasses lists those settings. The keys of the two APIs must not be mixed.
var MapReduceClasses = []MapReduceClass{
	{"mapper", "mapreduce.job.map.class", "mapred.mapper.class"},
	{"reducer", "mapreduce.job.reduce.class", "mapred.reducer.class"},
	{"combiner", "mapreduce.job.combine.class", "mapred.combiner.class"},
	{"input_format", "mapreduce.job.inputformat.class", "mapred.input.format.class"},
	{"output_format", "mapreduce.job.outputformat.class", "mapred.output.format.class"},
}
