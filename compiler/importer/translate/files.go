package translate

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

var plainPathPattern = regexp.MustCompile(`^([\w.+=@/-]+)(?:#([\w.+=@-]+))?$`)

// findScript returns a shell action's first <file> if <exec> is that file's name, or nil.
func (t *translator) findScript(shell *xmltree.Element) *xmltree.Element {
	file := shell.Child("file")
	match := plainPathPattern.FindStringSubmatch(discovery.FindText(file))
	if _, isUnchecked := t.uncheckedReasons[XMLLocation{Element: file}]; match == nil || isUnchecked {
		return nil
	}
	name := match[2]
	if name == "" {
		name = path.Base(match[1])
	} else if !path.IsAbs(match[1]) && !t.isArtifact(match) {
		return nil
	}
	if name != shell.ChildText("exec") {
		return nil
	}
	return file
}

// isArtifact reports whether a match of plainPathPattern is a file of the tree that keeps its name when it is deployed.
func (t *translator) isArtifact(match []string) bool {
	source := path.Join(t.Dir(), match[1])
	return !path.IsAbs(match[1]) && path.Clean(match[1]) == match[1] && t.tree.HasArtifact(source) &&
		plainPathPattern.MatchString(source) && !strings.Contains(source, "#") &&
		(match[2] == "" || !schema.IsNativeLibrary(source))
}

func (t *translator) translateFiles(name string, elements []*xmltree.Element) *item {
	var all []*item
	for _, e := range elements {
		all = append(all, t.translateFile("", e))
	}
	return newList(name, all...)
}

// translateFile translates a path that Oozie resolves against the application's directory, unless it is absolute.
func (t *translator) translateFile(name string, e *xmltree.Element) *item {
	return t.translateWith(name, XMLLocation{Element: e}, func(tree el.Expr) string {
		if match := plainPathPattern.FindStringSubmatch(e.Text); match != nil && t.isArtifact(match) {
			source := path.Join(t.Dir(), match[1])
			t.referencedFiles[source] = true
			return quoteString(source + strings.TrimPrefix(e.Text, match[1]))
		}
		value := model.Value{Expr: tree}
		if prefix := value.Prefix(); prefix == "" || prefix[0] == '/' || value.Scheme() != "" {
			return t.formatValue(tree, false)
		}
		return "app_file(" + t.formatValue(tree, false) + ")"
	})
}

// listAppFiles returns app_files: the files that no other setting names, with a glob for the lib directory.
func (t *translator) listAppFiles() *item {
	byDir := map[string][]string{}
	for _, name := range t.Files {
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], name)
		if t.tree.ContainsSecret(name) {
			t.addNote(t.Root, "%s seems to contain a password; the job reads that file, so it is copied unchanged",
				name)
		}
	}
	var elements []*item
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		names := byDir[dir]
		if dir == path.Join(t.Dir(), "lib") && len(t.tree.DocumentsIn(dir)) == 0 {
			names = []string{dir + "/*"}
		}
		for _, name := range names {
			if !t.referencedFiles[name] {
				elements = append(elements, newSetting("", quoteString(name)))
			}
		}
	}
	return newList("app_files", elements...)
}
