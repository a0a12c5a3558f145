package simulator

import (
	"cmp"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// typeReaders has, for each type of action, what settingsReader.readElements cannot derive from the schema.
var typeReaders = map[string]func(*settingsReader, *schema.Block){
	"distcp":    readMainSettings,
	"email":     readEmailSettings,
	"fs":        readFSSettings,
	"hive":      readTezQueue,
	"hive2":     readHive2Settings,
	"java":      readMainSettings,
	"mapreduce": readMapReduceSettings,
	"pig":       readPigSettings,
	"shell":     readShellSettings,
	"spark":     readSparkSettings,
	"sqoop":     readSqoopSettings,
	"ssh":       readSSHSettings,
	"streaming": readStreamingSettings,
}

// readMainSettings reads the arguments and the JVM options of a main method.
func readMainSettings(r *settingsReader, _ *schema.Block) {
	for i, arg := range r.args {
		if arg == schema.EmptyReference {
			r.args[i] = ""
		}
	}
	options := append(listTexts(r.body, "java-opts"), listTexts(r.body, "java-opt")...)
	r.settings.setList("java_opts", splitJVMOptions(strings.Join(options, " ")))
}

func readEmailSettings(r *settingsReader, _ *schema.Block) {
	for _, element := range []string{"to", "cc", "bcc", "attachment"} {
		r.settings.setList(schema.SettingOfElement(element), splitList(r.body.ChildText(element), ","))
	}
}

func readFSSettings(r *settingsReader, block *schema.Block) {
	operations := map[string][]cty.Value{}
	for _, operation := range ListFileOperations(r.body) {
		operations[operation.Type] = append(operations[operation.Type], operation.Settings)
	}
	for _, nested := range block.Blocks {
		if values := operations[nested.Type]; len(values) > 0 {
			r.settings[nested.Type] = cty.ListVal(values)
		}
	}
}

// A FileOperation is one block of an fs step.
type FileOperation struct {
	Type     string
	Settings cty.Value
}

// ListFileOperations returns the blocks of an evaluated fs action in execution order, which ReadSettings preserves
// only among the blocks of one type.
func ListFileOperations(body *xmltree.Element) (operations []FileOperation) {
	for _, element := range body.Children {
		block := settingsSchemas()["fs"].Block(schema.SettingOfElement(element.Local()))
		if block == nil {
			continue
		}
		values := attributes{}
		for _, name := range []string{"path", "source", "permissions", "group"} {
			values.setPossiblyEmptyText(name, element.Attr(name))
		}
		values.setPossiblyEmptyText("destination", element.Attr("target"))
		values.setInteger("factor", element.Attr("replication-factor"))
		values.setBool("skip_trash", element.Attr("skip-trash") != "false")
		values.setBool("dir_files", element.Attr("dir-files") != "false")
		values.setBool("recursive", element.Child("recursive") != nil)
		operations = append(operations, FileOperation{block.Type, buildObject(block, values)})
	}
	return operations
}

func readTezQueue(r *settingsReader, _ *schema.Block) {
	if r.properties[schema.TezQueueProperty] == r.queue {
		r.takeProperty(schema.TezQueueProperty)
	}
}

// readHive2Settings removes the arguments that the queue setting stands for.
func readHive2Settings(r *settingsReader, _ *schema.Block) {
	queueArgs := []string{
		"--hiveconf", schema.JobQueueProperty + "=" + r.queue, "--hiveconf", schema.TezQueueProperty + "=" + r.queue,
	}
	if len(r.args) >= len(queueArgs) && slices.Equal(r.args[:len(queueArgs)], queueArgs) {
		r.args = r.args[len(queueArgs):]
	}
}

// readPigSettings removes the quotes around a param's value, as Pig does.
func readPigSettings(r *settingsReader, block *schema.Block) {
	readTezQueue(r, block)
	params := parsePairs(listTexts(r.body, "param"))
	for key, value := range params {
		params[key] = trimEnclosingQuotes(value, `"'`)
	}
	r.settings.setMap("script_params", params)
}

// trimEnclosingQuotes removes one of the characters of quotes from both ends of text.
func trimEnclosingQuotes(text, quotes string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.Contains(quotes, text[:1]) {
		return text[1:last]
	}
	return text
}

func readMapReduceSettings(r *settingsReader, block *schema.Block) {
	usesNewAPI := r.properties[schema.MapperNewAPIProperty] == "true"
	r.settings.setText("api", "old")
	if usesNewAPI {
		r.settings.setText("api", "new")
		r.takeProperty(schema.MapperNewAPIProperty)
	}
	if usesNewAPI && r.properties[schema.ReducerNewAPIProperty] == "true" {
		r.takeProperty(schema.ReducerNewAPIProperty)
	}
	for _, class := range schema.MapReduceClasses {
		key := class.Old
		if usesNewAPI {
			key = class.New
		}
		r.settings.setText(class.Setting, r.takeProperty(key))
	}
	r.settings.setText("output_key_class", r.takeProperty(schema.OutputKeyClassProperty))
	r.settings.setText("output_value_class", r.takeProperty(schema.OutputValueClassProperty))
	r.readDirectories()
	pipes := attributes{}
	for _, child := range r.body.Child("pipes").ChildrenExcept() {
		pipes.setText(strings.Replace(child.Local(), "inputformat", "input_format", 1), child.Text)
	}
	r.settings["pipes"] = buildObject(block.Block("pipes"), pipes)
}

// readDirectories reads the input and output of a MapReduce job. A deprecated key was declared as a property, and
// remains one.
func (r *settingsReader) readDirectories() {
	inputs := cmp.Or(r.takeProperty(schema.InputDirProperty), r.properties["mapred.input.dir"])
	r.settings.setList("input_dir", splitPaths(inputs))
	r.settings.setText("output_dir", cmp.Or(r.takeProperty(schema.OutputDirProperty), r.properties["mapred.output.dir"]))
}

var listedPathPattern = regexp.MustCompile(`(?:\{[^{}]*\}|\\,|[^,])+`)

// splitPaths splits paths at the commas that are neither escaped nor in the braces of a glob.
func splitPaths(paths string) []string { return listedPathPattern.FindAllString(paths, -1) }

func readStreamingSettings(r *settingsReader, _ *schema.Block) {
	streaming := r.body.Child("streaming")
	for _, name := range []string{"mapper", "reducer"} {
		// Hadoop URL-decodes a command.
		command := streaming.ChildText(name)
		if decoded, err := url.QueryUnescape(command); err == nil {
			command = decoded
		}
		r.settings.setText(name, command)
	}
	r.settings.setText("record_reader", streaming.ChildText("record-reader"))
	r.settings.setMap("record_reader_mappings", parsePairs(listTexts(streaming, "record-reader-mapping")))
	r.settings.setMap("env", parsePairs(listTexts(streaming, "env")))
	r.readDirectories()
}

// readShellSettings finds the script among the files, and the command that is started through env. With a script,
// command is the script's name in the working directory.
func readShellSettings(r *settingsReader, _ *schema.Block) {
	environment := parsePairs(listTexts(r.body, "env-var"))
	for key, value := range environment {
		if value == schema.EmptyReference {
			environment[key] = ""
		}
	}
	r.settings.setMap("env", environment)
	switch program := r.body.ChildText("exec"); {
	case len(r.files) > 0 && (getLinkName(r.files[0]) == program || r.files[0] == program):
		r.settings.setText("script", r.takeFile(0))
	case program == "env" && len(r.args) > 0 && strings.Contains(r.args[0], "/") && !strings.Contains(r.args[0], "="):
		r.settings.setText("command", r.args[0])
		r.args = r.args[1:]
	}
}

// readSqoopSettings sets both command and args, since a command is compiled to arguments.
func readSqoopSettings(r *settingsReader, _ *schema.Block) {
	if command := r.body.Child("command"); command != nil {
		r.args = slices.DeleteFunc(strings.Split(command.Text, " "), func(word string) bool { return word == "" })
		return
	}
	r.settings.setText("command", shellquote.Join(r.args...))
}

var hexEscapePattern = regexp.MustCompile(`\\x[0-9A-Fa-f]{2}`)

// readSSHSettings splits the host, and decodes the arguments that are written as Bash's $'...' for eval.
func readSSHSettings(r *settingsReader, _ *schema.Block) {
	if user, host, found := strings.Cut(r.body.ChildText("host"), "@"); found {
		r.settings.setText("user", user)
		r.settings.setText("host", host)
	}
	command, isEvaluated := strings.CutPrefix(r.body.ChildText("command"), "eval ")
	for i, arg := range r.args {
		encoded, hasPrefix := strings.CutPrefix(arg, `"$'`)
		encoded, hasSuffix := strings.CutSuffix(encoded, `'"`)
		if isEvaluated && hasPrefix && hasSuffix {
			r.settings.setText("command", command)
			r.args[i] = hexEscapePattern.ReplaceAllStringFunc(encoded, func(escape string) string {
				decoded, _ := hex.DecodeString(escape[2:]) // The pattern matches only hexadecimal digits.
				return string(decoded)
			})
		}
	}
}

func readSparkSettings(r *settingsReader, block *schema.Block) {
	readMainSettings(r, block)
	r.settings.setText("app_name", r.body.ChildText("name"))
	// Oozie looks for the jar's name among the files in the working directory.
	jar := r.body.ChildText("jar")
	if i := slices.IndexFunc(r.files, func(file string) bool { return getLinkName(file) == jar }); i >= 0 {
		r.settings.setText("jar", r.takeFile(i))
	}
	conf := map[string]string{}
	var words []string
	for i, option := range splitSparkOptions(r.body.ChildText("spark-opts")) {
		name, value, _ := strings.Cut(option, " ")
		value = trimEnclosingQuotes(strings.TrimSpace(value), `"`)
		key, confValue, isPair := strings.Cut(value, "=")
		switch {
		case i == 0 && name == "--queue" && value == r.queue:
		case name == "--conf" && isPair:
			conf[key] = trimEnclosingQuotes(confValue, `"`)
		case strings.Contains(name, "=") || value == "":
			words = append(words, option)
		default:
			words = append(words, name, value)
		}
	}
	r.settings.setMap("conf", conf)
	r.settings.setList("spark_opts", words)
}

var sparkOptionPattern = regexp.MustCompile(`\s+(--[a-zA-Z0-9.])`)

// splitSparkOptions splits text before each option, even inside quotes, as Oozie does.
func splitSparkOptions(text string) []string {
	return splitList(sparkOptionPattern.ReplaceAllString(text, "\x00$1"), "\x00")
}
