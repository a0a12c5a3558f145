package simulator

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// A settingsReader is the inverse of compiler/action for one evaluated action.
type settingsReader struct {
	body     *xmltree.Element
	settings attributes
	// properties and files have what no setting has consumed yet.
	properties map[string]string
	files      []string
	args       []string
	queue      string
}

// readActionProperties returns the configuration of an action. A child of <launcher> is shorthand for a property.
func readActionProperties(body *xmltree.Element) map[string]string {
	properties := map[string]string{}
	for _, child := range body.Child("launcher").ChildrenExcept() {
		properties[schema.LauncherProperty(child.Local(), schema.Oozie51)] = child.Text
	}
	for property := range body.Child("configuration").ChildrenNamed("property") {
		// As in Hadoop, an empty value does not replace an earlier one.
		key := property.ChildText("name")
		properties[key] = cmp.Or(property.ChildText("value"), properties[key])
	}
	return properties
}

// takeProperty removes a property that a setting stands for, and returns its value.
func (r *settingsReader) takeProperty(key string) string {
	value := r.properties[key]
	if value != "" {
		delete(r.properties, key)
	}
	return value
}

// takeFile removes the <file> at an index, and returns it.
func (r *settingsReader) takeFile(index int) string {
	file := r.files[index]
	r.files = slices.Delete(r.files, index, index+1)
	return file
}

func (r *settingsReader) readAction(action *schema.Action, block *schema.Block) {
	r.files = listTexts(r.body, "file")
	r.args = append(listTexts(r.body, "arg"), listTexts(r.body, "argument")...)
	r.readElements(block)
	r.settings.setText("credential_provider", r.takeProperty(schema.CredentialProviderProperty))
	if action.Launcher {
		r.readQueue()
		r.readLauncher(block.Block("launcher"))
		r.readPrepare(block.Block("prepare"))
		r.settings.setList("sharelib", splitList(r.takeProperty(schema.SharelibPropertyPrefix+r.body.Local()), ","))
	}
	if read, found := typeReaders[action.Name]; found {
		read(r, block)
	}
	if action.Launcher {
		r.readFiles()
	}
	r.settings.setList("args", r.args)
	r.settings.setMap("properties", r.properties)
}

// readElements reads each setting of block that has elements of its own in the body.
func (r *settingsReader) readElements(block *schema.Block) {
	texts := map[string][]string{}
	for _, child := range r.body.Children {
		name := schema.SettingOfElement(child.Local())
		texts[name] = append(texts[name], child.Text)
	}
	for _, setting := range block.Settings {
		switch values := texts[setting.Name]; {
		case len(values) == 0 || setting.Name == "files" || setting.Name == "args":
		case setting.Type == schema.Bool:
			r.settings.setBool(setting.Name, true)
		case setting.Type == schema.Strings:
			r.settings.setList(setting.Name, values)
		case setting.Type == schema.StringMap:
			r.settings.setMap(setting.Name, parsePairs(values))
		default:
			r.settings.setPossiblyEmptyText(setting.Name, values[0])
		}
	}
}

var launcherVersions = []schema.Version{schema.Oozie51, schema.Oozie43}

// readQueue reads the queue of the jobs that the action submits. The queue setting also sets the launcher's queue, so
// without that the property was declared as a property, and remains one.
func (r *settingsReader) readQueue() {
	r.queue = cmp.Or(r.properties[schema.JobQueueProperty], r.properties["mapred.job.queue.name"])
	r.settings.setText("queue", r.queue)
	if slices.ContainsFunc(launcherVersions, func(version schema.Version) bool {
		return r.properties[schema.LauncherProperty("queue", version)] != ""
	}) {
		r.takeProperty(schema.JobQueueProperty)
	}
}

func (r *settingsReader) readLauncher(block *schema.Block) {
	launcher := attributes{}
	for _, setting := range block.Settings {
		index := slices.IndexFunc(launcherVersions, func(version schema.Version) bool {
			return r.properties[schema.LauncherProperty(setting.Name, version)] != ""
		})
		if index < 0 {
			continue
		}
		version := launcherVersions[index]
		key := schema.LauncherProperty(setting.Name, version)
		switch text := r.properties[key]; setting.Type {
		case schema.Integer:
			if !launcher.setInteger(setting.Name, text) {
				continue // It remains a property, which can be any text.
			}
		case schema.Strings:
			launcher.setList(setting.Name, splitJVMOptions(text))
		case schema.StringMap:
			launcher.setMap(setting.Name, parsePairs(splitList(text, schema.GetLauncherEnvSeparator(version))))
		default:
			launcher.setText(setting.Name, text)
		}
		delete(r.properties, key)
	}
	r.settings[block.Type] = buildObject(block, launcher)
}

// splitJVMOptions returns the words of text without schema.EmptyOption.
func splitJVMOptions(text string) []string {
	return slices.DeleteFunc(strings.Fields(text), func(option string) bool { return option == schema.EmptyOption })
}

func (r *settingsReader) readPrepare(block *schema.Block) {
	prepare := attributes{}
	for _, setting := range block.Settings {
		var paths []string
		for operation := range r.body.Child("prepare").ChildrenNamed(setting.Name) {
			paths = append(paths, operation.Attr("path"))
		}
		prepare.setList(setting.Name, paths)
	}
	r.settings[block.Type] = buildObject(block, prepare)
}

// readFiles divides the <file> elements into libs and files. The libraries in the application's lib directory are in
// no action's body.
func (r *settingsReader) readFiles() {
	var libs, files []string
	for _, file := range r.files {
		if schema.IsLibraryFile(getLinkName(file)) {
			libs = append(libs, file)
		} else {
			files = append(files, file)
		}
	}
	r.settings.setList("files", files)
	r.settings.setList("libs", append(libs, splitList(r.properties[schema.LauncherLibPathProperty], ",")...))
	// The property is empty if it only carries the guard of a destructive path.
	delete(r.properties, schema.LauncherLibPathProperty)
}

// getLinkName returns the name that a <file> has in the working directory.
func getLinkName(file string) string {
	if _, link, found := strings.CutLast(file, "#"); found {
		return link
	}
	return path.Base(file)
}
