package schema

// Type is the type of a setting.
type Type uint8

// The types of setting.
const (
	String Type = iota
	Integer
	Bool
	Strings
	StringMap
	// Duration is whole minutes: a number, or text such as "90m", "2h" or "1d".
	Duration
	// Value is any value, such as a reference; the block's own code checks it.
	Value
	// Expression is left unevaluated for the block's own code.
	Expression
)

func (t Type) String() string {
	return [...]string{"string", "number", "bool", "list(string)", "map(string)", "duration", "value", "expression"}[t]
}

// Flags qualify a setting.
type Flags uint8

// The flags of a setting.
const (
	Required Flags = 1 << iota
	// RunTime settings accept values that are known only at run time.
	RunTime
	// OrString lets a list of strings be written as one string.
	OrString
	// VerbatimOnly settings exist only in an application with verbatim = true.
	VerbatimOnly
)

// Setting is one attribute of a block.
type Setting struct {
	Name  string
	Type  Type
	Flags Flags
	Doc   string
}

// Block is one kind of block.
type Block struct {
	Type string
	// Labels name the labels, as in TYPE and NAME. One called NAME must be an identifier.
	Labels   []string
	Doc      string
	Settings []Setting
	Blocks   []*Block
	// Variants, if there are any, replace the block according to its first label.
	Variants []*Block
	// Variant is the label that selects this block.
	Variant string
	// Unlabeled is the variant for a block without labels, or nil if labels are required.
	Unlabeled *Block
	// Single blocks occur at most once in their parent.
	Single bool
	// Lazy blocks are decoded by the code of their parent, in a scope that it selects.
	Lazy bool
	// Open blocks accept attributes of any name.
	Open bool
	// VerbatimOnly blocks exist only in an application with verbatim = true.
	VerbatimOnly bool
}

// Setting returns a setting by name, or nil.
func (b *Block) Setting(name string) *Setting {
	for i := range b.Settings {
		if b.Settings[i].Name == name {
			return &b.Settings[i]
		}
	}
	return nil
}

// Block returns a nested kind of block by type, or nil.
func (b *Block) Block(blockType string) *Block {
	for _, nested := range b.Blocks {
		if nested.Type == blockType {
			return nested
		}
	}
	return nil
}

// SelectVariant returns the block or variant for a header with these labels, or nil if they do not match.
func (b *Block) SelectVariant(labels []string) *Block {
	switch {
	case len(labels) == 0 && b.Unlabeled != nil:
		return b.Unlabeled
	case len(labels) != len(b.Labels):
		return nil
	case b.Variants == nil:
		return b
	}
	for _, variant := range b.Variants {
		if variant.Variant == labels[0] {
			return variant
		}
	}
	return nil
}

// Title names the block in a message: design "java".
func (b *Block) Title() string {
	if b.Variant != "" {
		return b.Type + ` "` + b.Variant + `"`
	}
	return b.Type
}

// Synonyms maps the name of a setting or block in Oozie's XML, Hue or Terraform to its names in Howdah.
var Synonyms = map[string][]string{
	"arg": {"args"}, "argument": {"args"}, "arguments": {"args"}, "class": {"main_class"},
	"configuration": {"properties"}, "conf": {"properties"}, "job_properties": {"properties"}, "cred": {"credentials"},
	"depends_on": {"after"}, "count": {"for_each"}, "env_var": {"env"}, "env_vars": {"env"}, "environment": {"env"},
	"exec": {"script"}, "jars": {"libs"}, "jar_path": {"jar"}, "params": {"script_params", "param"},
	"parameter": {"param"}, "parameters": {"param"}, "touchz": {"touch"}, "target": {"destination"},
	"job_tracker": {"resource_manager"}, "frequency": {"every"}, "initial_instance": {"first_instance"},
	"uri_template": {"uri"}, "resource": {"design"}, "job": {"design"}, "action": {"step", "design"},
	"provider": {"target"}, "retry_max": {"retry"}, "retries": {"retry"},
}
