package discovery

import (
	"cmp"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// job contains the properties of one submission of a document. Its fields are in descending order of precedence.
type job struct {
	arguments map[string]partialValue
	submitted *Properties
	// parent is the calling job if it propagates its properties, or nil.
	parent   *job
	defaults map[string]string
	// appPath is the path as submitted, or "".
	appPath string
}

// partialValue is text that is evaluated as far as is possible before the job runs.
type partialValue struct {
	text  string
	known bool
	// setByCaller is true if a caller chose the value. keys are the properties that it depends on.
	setByCaller bool
	keys        []string
}

// newJob returns the job that submits d with p. Both may be nil.
func (p *Properties) newJob(d *Document) *job {
	j := &job{submitted: p}
	if d != nil {
		j.defaults = d.defaults
	}
	return j
}

func (j *job) lookup(key string) (partialValue, bool) {
	remainingSubstitutions := jobconf.MaxSubstitutions
	return j.lookupWithLimit(key, &remainingSubstitutions)
}

func (j *job) lookupWithLimit(key string, remainingSubstitutions *int) (partialValue, bool) {
	if key == "user.name" {
		return partialValue{text: PlaceholderUser, known: true}, true
	}
	if v, found := j.arguments[key]; found {
		return v, true
	}
	text := j.submitted.Get(key)
	if text == "" && j.parent != nil {
		if v, found := j.parent.lookupWithLimit(key, remainingSubstitutions); found {
			return v, true
		}
	}
	text = cmp.Or(text, j.defaults[key])
	if text == "" {
		return partialValue{}, false
	}
	v := partialValue{known: true, keys: []string{key}}
	v.text = jobconf.ReferencePattern.ReplaceAllStringFunc(text, func(reference string) string {
		*remainingSubstitutions--
		if *remainingSubstitutions >= 0 {
			if inner, found := j.lookupWithLimit(reference[2:len(reference)-1], remainingSubstitutions); found {
				return v.merge(inner)
			}
		}
		v.known = false
		return reference
	})
	return v, true
}

// merge adds the flags and keys of part to v, and returns part's text.
func (v *partialValue) merge(part partialValue) string {
	v.known, v.setByCaller, v.keys = v.known && part.known, v.setByCaller || part.setByCaller,
		append(v.keys, part.keys...)
	return part.text
}

// evaluate evaluates a document's text as far as the job's properties determine it. Unknown parts become ${}.
func (j *job) evaluate(text string) partialValue {
	result := partialValue{known: true}
	lookup := func(key string) (el.Value, error) {
		v, found := j.lookup(key)
		if !found {
			v.text = "${}"
		}
		return el.Text(result.merge(v)), nil
	}
	env := el.Environment{Variable: lookup, Call: func(name string, args []el.Value) (el.Value, error) {
		switch _, function, _ := strings.Cut(name, ":"); {
		case name == "concat":
			return el.Text(args[0].ToString() + args[1].ToString()), nil
		case function == "user":
			return lookup("user.name")
		case function == "conf" && len(args) == 1:
			return lookup(args[0].ToString())
		case function == "appPath" && j.appPath != "":
			return el.Text(j.appPath), nil
		}
		return lookup("")
	}}
	// Operators count as unknown: a path that the document selects at run time must not become a fixed reference.
	withoutOperators := el.Replace(el.ParseLenient(text), func(e el.Expr) el.Expr {
		switch e.(type) {
		case el.Text, el.Number, el.Bool, el.Var, el.Template, *el.Call:
			return e
		}
		return el.Var("")
	})
	for _, part := range el.Parts(withoutOperators) {
		evaluated, err := env.EvaluateString(part)
		if err != nil {
			evaluated, result.known = "${}", false
		}
		result.text += evaluated
	}
	return result
}
