package simulator

import (
	"errors"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// fsAction is one attempt of an fs action. It follows FsActionExecutor.
type fsAction struct {
	// deployed has the release's files, which the action may not change.
	files, deployed *FileSystem
	// nameNode qualifies absolute paths, and homeDirectory the relative target of a move.
	nameNode, homeDirectory string
	// isRecovery is true in a retry, where Oozie ignores a move that fails.
	isRecovery bool
}

func (e *execution) runFSAction(body *xmltree.Element, isRecovery bool) error {
	action := fsAction{
		files: e.Files, deployed: e.cluster.getDeployedTree(), nameNode: body.ChildText("name-node"),
		isRecovery:    isRecovery,
		homeDirectory: "/user/" + e.properties[jobconf.UserProperty],
	}
	for _, operation := range body.Children {
		if err := action.runOperation(operation); err != nil {
			return err
		}
	}
	return nil
}

// runPrepare executes the <prepare> of a launcher action.
func (e *execution) runPrepare(body *xmltree.Element) error {
	for _, operation := range body.Child("prepare").ChildrenExcept() {
		action := fsAction{files: e.Files, deployed: e.cluster.getDeployedTree(), nameNode: body.ChildText("name-node")}
		err := action.runOperation(operation)
		if failure, isActionError := errors.AsType[*ActionError](err); isActionError {
			return newUnsupportedError("how a launcher reports that its prepare fails with %q", failure.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a fsAction) runOperation(operation *xmltree.Element) error {
	name := operation.Local()
	switch name {
	case "move":
		return a.move(operation)
	case "mkdir", "touchz", "delete", "chmod", "chgrp":
	case "setrep":
		_, err := fsAction{files: a.files}.resolvePath(operation.Attr("path")) // It ignores the action's name node.
		return err
	default:
		return nil // The other children are settings.
	}
	if uri := strings.TrimSpace(operation.Attr("path")); name == "delete" && strings.HasPrefix(uri, "hcat://") {
		for _, partition := range timetable.ListPartitions(a.files, uri) {
			a.files.remove(parseLocation(a.files.nameNode, partition))
		}
		return nil
	}
	at, err := a.resolvePath(operation.Attr("path"))
	if err != nil {
		return err
	}
	switch existing := a.files.findInode(at); {
	case name == "touchz" && existing.isDirectory():
		return newActionError("Exception", "%s is a directory", a.files.formatURI(at))
	case name == "touchz" && existing != nil && existing.content != "":
		return newActionError("Exception", "%s must be a zero-length file", a.files.formatURI(at))
	case name == "touchz" && !a.files.writeFile(at, ""), name == "mkdir" && existing == nil && a.files.makeDirectories(at) == nil:
		return newUnsupportedError("the creation of %s below a file, whose error depends on HDFS's version and permissions",
			at.path)
	case name == "touchz", name == "mkdir":
		return nil
	}
	matches, err := a.expandGlob(at)
	switch {
	case err != nil:
		return err
	case name == "delete":
		return a.deleteAll(matches)
	case len(matches) == 0:
		return newActionError("FS009", "%s, path(s) that matches [%s] does not exist", name, a.files.formatURI(at))
	}
	if name == "chmod" {
		return checkPermissions(strings.TrimSpace(operation.Attr("permissions")), a.files.formatURI(matches[0]))
	}
	return nil
}

// checkPermissions follows FsActionExecutor.createShortPermission.
func checkPermissions(permissions, uri string) error {
	switch len(permissions) {
	case len("-rwxr-xr-x"):
		return nil
	case len("755"):
		mask := strconv.Itoa(100*(int(permissions[0])-'0') + 10*(int(permissions[1])-'0') + int(permissions[2]) - '0')
		if strings.ContainsAny(mask, "89") {
			return newActionError("NumberFormatException", "For input string: %q", mask)
		}
		return nil
	}
	return newActionError("FS010", "chmod, path [%s] invalid permissions mask [%s]", uri, permissions)
}

// expandGlob returns the matches of an operation that changes them.
func (a fsAction) expandGlob(glob location) ([]location, error) {
	if deployed, _ := a.deployed.expandGlob(glob); len(deployed) > 0 { // The next call reports an invalid glob.
		return nil, newUnsupportedError("a change to %s, which contains files that the project deploys", deployed[0].path)
	}
	return a.files.expandGlob(glob)
}

func (a fsAction) resolvePath(uri string) (location, error) {
	uri = strings.TrimSpace(uri)
	switch hasScheme := strings.Contains(uri, "://"); {
	case hasScheme || uri == "":
	case a.nameNode == "":
		return location{}, newActionError("FS001", "Missing scheme in path [%s]", uri)
	case !isAbsolute(uri):
		return location{}, newActionError("FS011", "Path [%s] cannot be relative", uri)
	default:
		uri = strings.TrimSuffix(a.nameNode, "/") + uri
	}
	return a.files.resolvePath(uri)
}

func (a fsAction) deleteAll(matches []location) error {
	for _, match := range matches {
		if match.path == "/" {
			return newActionError("FS005", "delete, path [%s] could not delete path", a.files.formatURI(match))
		}
		if a.files.findInode(match) != nil {
			a.files.remove(match)
		}
	}
	return nil
}

func (a fsAction) move(operation *xmltree.Element) error {
	source, err := a.resolvePath(operation.Attr("source"))
	if err != nil {
		return err
	}
	target := strings.TrimSpace(operation.Attr("target"))
	absoluteTarget := target
	if target != "" && !isAbsolute(target) {
		absoluteTarget = a.homeDirectory + "/" + target
	}
	destination, err := a.files.resolvePath(absoluteTarget)
	if err != nil {
		return err
	}
	if !strings.Contains(target, "://") {
		destination.volume = source.volume
	}
	if destination.volume != source.volume {
		return newActionError("FS007", "move, target NN URI different from that of source")
	}
	matches, err := a.expandGlob(source)
	switch {
	case err != nil:
		return err
	case len(matches) == 0:
		return a.ignoreInRecovery(newActionError("FS006", "move, source path [%s] does not exist", a.files.formatURI(source)))
	case len(matches) > 1 && !a.files.findInode(destination).isDirectory():
		return a.ignoreInRecovery(&ActionError{"FS012", "move, could not rename multiple sources to the same target name"})
	}
	for _, match := range matches {
		if (a.files.findInode(match) == nil || !a.files.rename(match, destination)) && !a.isRecovery {
			return newActionError("FS008", "move, could not move [%s] to [%s]", a.files.formatURI(match),
				strings.TrimSuffix(target, "/"))
		}
	}
	return nil
}

func (a fsAction) ignoreInRecovery(err error) error {
	if a.isRecovery {
		return nil
	}
	return err
}
