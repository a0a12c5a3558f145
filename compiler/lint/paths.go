package lint

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// formatDirectory returns a path so that one under it starts with the same text.
func formatDirectory(value model.Value) string {
	return strings.TrimRight(strings.TrimSuffix(el.Display(value.Expr), "/*"), "/") + "/"
}

// containsPath reports whether outer is known to be inner, or a directory above it.
func containsPath(outer, inner model.Value) bool {
	return strings.HasPrefix(formatDirectory(inner), formatDirectory(outer))
}

func containsInput(outer model.Value, action *model.Action) bool {
	return slices.ContainsFunc(action.List("input_dir"), func(input model.Value) bool {
		return containsPath(outer, input)
	})
}

func checkDeletes(p pass, action *model.Action) {
	deletedPaths := slices.Clip(action.Nested("prepare").List("delete"))
	for _, block := range action.Blocks {
		if block.Schema.Type == "delete" && block.Value("path").IsSet() {
			deletedPaths = append(deletedPaths, block.Value("path"))
		}
	}
	for _, deleted := range deletedPaths {
		if containsInput(deleted, action) {
			p.Errorf(deleted.Range, diag.DangerousDelete,
				"This deletes the action's own input_dir before it runs, bypassing the trash. Delete only its output.")
		}
		if description := describeProtectedPath(p.target, deleted); description != "" {
			p.Errorf(deleted.Range, diag.DangerousDelete,
				"This deletes %s, bypassing the trash. Name a directory of the job's own.", description)
		}
	}
}

// describeProtectedPath names a directory that no job should delete, if deleted is that or above it, or returns "".
func describeProtectedPath(target *release.Target, deleted model.Value) string {
	directory := strings.TrimPrefix(formatDirectory(deleted), target.NameNode)
	switch {
	case !path.IsAbs(directory) || directory == "/":
	case !target.IsLocal() && strings.HasPrefix(target.ClusterPath+"/", directory):
		return "the target's root, with every deployed application"
	case strings.HasPrefix("/user/${wf:user()}/", directory):
		return "the user's whole home directory"
	}
	return ""
}

func checkOutputDirectory(p pass, action *model.Action) {
	output := action.Value("output_dir")
	if !output.IsSet() {
		return
	}
	if containsInput(output, action) {
		p.Errorf(output.Range, diag.ActionCannotSucceed,
			"Hadoop rejects an output_dir that exists, and this one is or contains the input_dir.")
	}
	for _, created := range action.Nested("prepare").List("mkdir") {
		if containsPath(output, created) {
			p.Errorf(created.Range, diag.ActionCannotSucceed,
				"This creates the output_dir, and Hadoop rejects one that exists. Delete it instead.")
		}
	}
}

func checkMoves(p pass, action *model.Action) {
	for _, block := range action.Blocks {
		from, to := block.Value("source"), block.Value("destination")
		if block.Schema.Type != "move" || !from.IsSet() || !to.IsSet() {
			continue
		}
		switch fromHost, toHost := parseHost(from), parseHost(to); {
		case fromHost != "" && toHost != "" && fromHost != toHost:
			p.Errorf(to.Range, diag.ActionCannotSucceed,
				"A move stays within one file system (FS007). Copy with a distcp action, and then delete.")
		case !strings.ContainsAny(from.Suffix(), "*?[") && containsPath(from, to) && !containsPath(to, from):
			p.Errorf(to.Range, diag.ActionCannotSucceed, "A directory cannot move into itself (FS008).")
		}
	}
}

// parseHost returns the host that a path is known to name, or "".
func parseHost(value model.Value) string {
	location, err := url.Parse(value.Prefix())
	if err != nil || location.Path == "" {
		return ""
	}
	return strings.ToLower(location.Hostname())
}
