package simulator

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// This file implements jobState for a job that is executed.

func (e *execution) readCaptured(nodeName string) (values el.Map, isComplete bool) {
	run, values := e.job.FindNode(nodeName), el.Map{}
	if !hasCaptured(run) {
		return values, true
	}
	for key, value := range run.Captured {
		values[key] = el.Text(value)
	}
	return values, run.mock != nil && (run.mock.Captured != nil || run.mock.AbsentKeys != nil)
}

// hasCaptured reports whether run, which may be nil, has succeeded and captures its output.
func hasCaptured(run *NodeRun) bool {
	return run != nil && run.Status == NodeOK && run.Transition != "" && capturesOutput(run.Body)
}

func (e *execution) checkCapturedKey(nodeName, key string) error {
	if run := e.job.FindNode(nodeName); !hasCaptured(run) || run.mock != nil && slices.Contains(run.mock.AbsentKeys, key) {
		return nil
	}
	return &MissingCaptureError{e.getNodePath(nodeName), key}
}

func (e *execution) callStateFunction(name string, args []el.Value) (el.Value, error) {
	switch name {
	case "timestamp":
		zone, err := calendar.LoadZone(e.cluster.target.Server.Timezone)
		return el.Text(zone.Format(e.Now)), err
	case "wf:id":
		return el.Text(e.job.ID), nil
	case "wf:lastErrorNode":
		return convertOptional(e.lastErrorNode), nil
	case "wf:callback":
		server := strings.TrimSuffix(cmp.Or(e.cluster.target.OozieURL, "http://localhost:11000/oozie"), "/")
		if parsed, err := url.Parse(server); err == nil {
			parsed.User = nil
			server = parsed.String()
		}
		return el.Text(server + "/callback?id=" + e.job.ID + "@" + e.evaluator.nodeName + "&status=" + args[0].ToString()), nil
	case "hcat:exists":
		e.Files.recordQuery(e.getNodePath(e.evaluator.nodeName), args[0].ToString())
		return el.Bool(timetable.HasPartition(e.Files, args[0].ToString())), nil
	}
	if readResult := nodeResultFunctions[name]; readResult != nil {
		if run := e.job.FindNode(args[0].ToString()); run != nil && run.Transition != "" {
			return convertOptional(readResult(run)), nil
		}
		return el.Null{}, nil
	}
	if strings.HasPrefix(name, "fs:") {
		e.Files.recordQuery(e.getNodePath(e.evaluator.nodeName), args[0].ToString())
		value, err := e.Files.callFunction(name, args[0].ToString())
		if value == el.Bool(false) && err == nil || value == el.Long(-1) {
			return e.cluster.getDeployedTree().callFunction(name, args[0].ToString())
		}
		return value, err
	}
	return nil, newUnsupportedError("%s, whose result only the cluster knows", el.HCLName(name))
}

// nodeResultFunctions are the functions that read the result of a node which has ended.
var nodeResultFunctions = map[string]func(*NodeRun) string{
	"wf:transition":           func(run *NodeRun) string { return run.Transition },
	"wf:errorCode":            func(run *NodeRun) string { return cmp.Or(run.recordedError, &ActionError{}).Code },
	"wf:errorMessage":         func(run *NodeRun) string { return cmp.Or(run.recordedError, &ActionError{}).Message },
	"wf:actionExternalId":     func(run *NodeRun) string { return run.externalID },
	"wf:actionTrackerUri":     func(run *NodeRun) string { return run.trackerURI },
	"wf:actionExternalStatus": func(run *NodeRun) string { return run.externalStatus },
}

// defaultBlockSize is HDFS's dfs.blocksize.
const defaultBlockSize = 128 << 20

// callFunction follows FsELFunctions.
func (f *FileSystem) callFunction(name, uri string) (el.Value, error) {
	at, err := f.resolvePath(uri)
	if err != nil {
		return nil, err
	}
	if name == "fs:exists" {
		matches, err := f.expandGlob(at)
		return el.Bool(len(matches) > 0), err
	}
	found := f.findInode(at)
	switch isDirectory := found.isDirectory(); {
	case name == "fs:isDir":
		return el.Bool(isDirectory), nil
	case found == nil || name == "fs:dirSize" && !isDirectory:
		return el.Long(-1), nil
	case name == "fs:blockSize" && !isDirectory:
		return el.Long(defaultBlockSize), nil
	case name != "fs:dirSize":
		return el.Long(found.size), nil
	}
	var size int64
	for _, child := range found.children {
		size += child.size
	}
	return el.Long(size), nil
}
