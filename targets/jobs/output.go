package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Output is the captured values and the output files of a workflow job.
type Output struct {
	ID     string       `json:"id"`
	Status oozie.Status `json:"status"`
	// Captured contains each step's captured values.
	Captured  map[string]map[string]string `json:"captured"`
	Locations []Location                   `json:"locations"`

	redactor *jobconf.Redactor
}

// Location is the current state of an output directory or file of a job.
type Location struct {
	Path  string `json:"path"`
	Files []File `json:"files"`
	// Problem is the reason why Files is unknown.
	Problem string `json:"problem,omitempty"`
}

// File is a file or directory in a Location.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	Dir  bool   `json:"dir,omitempty"`

	// name is the path for the store, with nothing masked.
	name string
}

// Output returns a workflow's captured values, and the files where its steps write.
func (s *Service) Output(ctx context.Context, id string) (*Output, error) {
	workflow, err := s.resolveWorkflow(ctx, id)
	if err != nil {
		return nil, err
	}
	redactor, err := s.newRedactor(ctx, workflow.Conf, workflow.ParentID)
	if err != nil {
		return nil, err
	}
	job, err := s.describeWorkflow(ctx, workflow, redactor)
	if err != nil {
		return nil, err
	}
	output := &Output{
		ID: workflow.ID, Status: workflow.Status, Captured: map[string]map[string]string{}, Locations: []Location{},
		redactor: redactor,
	}
	for _, step := range job.Steps {
		if len(step.Captured) > 0 {
			output.Captured[step.Name] = step.Captured
		}
	}
	seen := map[string]bool{}
	for _, written := range listOutputPaths(workflow) {
		name, reachable := s.resolveJobPath(written.path, workflow.User)
		if seen[name] {
			continue
		}
		seen[name] = true
		location := Location{
			Path: redactor.Redact(written.path), Files: []File{}, Problem: "not on the target's file system",
		}
		if reachable {
			location.Problem = ""
			location.Files, err = s.listFiles(ctx, name, redactor)
			if errors.Is(err, fs.ErrNotExist) && !written.isDeclared {
				continue
			} else if err != nil {
				location.Problem = redactor.Redact(err.Error())
			}
		}
		output.Locations = append(output.Locations, location)
	}
	return output, nil
}

// outputPath is a path that a job may write. isDeclared is true if the job declares it as output.
type outputPath struct {
	path       string
	isDeclared bool
}

var (
	outputProperties  = []string{"mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir"}
	outputNamePattern = regexp.MustCompile(`(?i)^out(put)?[._-]?(dir|directory|path)?$`)
)

func listOutputPaths(workflow *oozie.Workflow) []outputPath {
	var paths []outputPath
	for _, action := range sortActions(workflow.Actions) {
		// An action that has not started still contains unevaluated expressions.
		body, err := xmltree.Parse([]byte(action.Conf))
		if action.Started.IsZero() || err != nil {
			continue
		}
		for _, property := range definition.ParseProperties(body.Child("configuration")) {
			if slices.Contains(outputProperties, property.Name) {
				paths = append(paths, outputPath{property.Value, true})
			}
		}
		if destination := body.ChildText("destination-uri"); destination != "" {
			paths = append(paths, outputPath{destination, true})
		}
		for deleted := range body.Child("prepare").ChildrenNamed("delete") {
			paths = append(paths, outputPath{deleted.Attr("path"), false})
		}
		for param := range body.ChildrenNamed("param") {
			if name, value, _ := strings.Cut(param.Text, "="); outputNamePattern.MatchString(name) &&
				strings.Contains(value, "/") {
				paths = append(paths, outputPath{value, false})
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(workflow.Conf)) {
		if value := workflow.Conf[key]; outputNamePattern.MatchString(key) && strings.Contains(value, "/") {
			paths = append(paths, outputPath{value, false})
		}
	}
	return paths
}

// resolveJobPath is ResolveURI for a path in a job that user runs. If it is not reachable, name is uri.
func (s *Service) resolveJobPath(uri, user string) (name string, reachable bool) {
	qualified := uri
	// In a job, a URI without an authority is on the job's name node, which need not be the root's.
	switch scheme, authority, absolutePath := release.SplitURI(uri); {
	case scheme == "hdfs" && authority == "":
		qualified = absolutePath
	case scheme == "" && !path.IsAbs(uri):
		qualified = path.Join("/user", user, uri)
	}
	if name, reachable := s.ResolveURI(qualified); reachable {
		return name, true
	}
	return uri, false
}

func (s *Service) listFiles(ctx context.Context, name string, redactor *jobconf.Redactor) ([]File, error) {
	files := []File{}
	info, err := s.Cluster.Stat(ctx, name)
	if err != nil {
		return files, err
	}
	if !info.Dir {
		return append(files, File{Path: redactor.Redact("/" + name), Size: info.Size, name: name}), nil
	}
	entries, err := s.Cluster.List(ctx, name)
	for _, entry := range entries {
		inner := path.Join(name, entry.Name)
		files = append(files, File{Path: redactor.Redact("/" + inner), Size: entry.Size, Dir: entry.Dir, name: inner})
	}
	return files, err
}

// Print writes the content of output's data files to w, concatenated and redacted.
// Like Hadoop, it skips names that start with _ or a dot.
func (s *Service) Print(ctx context.Context, output *Output, w io.Writer) error {
	if len(output.Locations) == 0 {
		return fmt.Errorf("%s has no output directory", output.ID)
	}
	for _, location := range output.Locations {
		if location.Problem != "" {
			return fmt.Errorf("cannot read %s: %s", location.Path, location.Problem)
		}
		for _, file := range location.Files {
			if file.Dir || strings.IndexAny(path.Base(file.name), "_.") == 0 {
				continue
			}
			stream, err := s.Cluster.Open(ctx, file.name)
			if err != nil {
				return output.redactor.RedactError(err)
			}
			err = output.redactor.RedactStream(w, file.name, stream)
			if err := errors.Join(err, stream.Close()); err != nil {
				return output.redactor.RedactError(err)
			}
		}
	}
	return nil
}
