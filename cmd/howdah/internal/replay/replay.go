// Package replay derives a test from a finished job. It simulates the source with the job's params, captured values and
// errors, and adds the files that make the simulation take the job's route.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

// Test is a run block.
type Test struct {
	HCL string
	// Difference is the first way in which the simulation differs from the job, or empty if it reproduces the job.
	Difference string
}

// subject is what a run block starts.
type subject struct {
	address string
	// at is empty unless the subject is a coordinator.
	at string
	// params are keyed by name.
	params map[string]string
	// properties are those that the workflow is submitted with.
	properties map[string]string
}

// BuildTest returns a test of the source that reproduces recording. For a coordinator's run it uses the coordinator,
// unless only the workflow with the job's params reproduces the job, as when the run's inputs depend on files.
func BuildTest(source *release.Release, target *release.Target, recording *jobs.Recording) (Test, error) {
	application := source.Application(recording.Address)
	if application == nil {
		return Test{}, fmt.Errorf("the job %s (%s) is not of a design or workflow in this project's source", recording.ID,
			cmp.Or(string(recording.Address), recording.Name))
	}
	r := &replayer{cluster: simulator.NewCluster(source, target), target: target, recording: recording}
	best, err := r.search(buildWorkflowSubject(application, recording))
	if scheduled, found := r.buildCoordinatorSubject(source); found {
		other, otherErr := r.search(scheduled)
		if otherErr == nil && (err != nil || !best.isBetterThan(other)) {
			best, err = other, nil
		}
	}
	if err != nil {
		return Test{}, fmt.Errorf("cannot simulate the job %s with the current source: %w", recording.ID, err)
	}
	difference := cmp.Or(describeInvalidParam(application, best.subject), best.getFirstDifference())
	return Test{formatRun(recording, best), difference}, nil
}

// describeInvalidParam names a param of s that its checks reject, as they may a placeholder. It is empty if there is none.
func describeInvalidParam(application *release.Application, s subject) string {
	for _, param := range application.Params {
		if value, isSet := s.params[param.Name]; isSet && param.Check != nil && param.Check(value) != nil {
			return fmt.Sprintf("the value of the param %q does not pass its checks, so replace it", param.Name)
		}
	}
	return ""
}

func buildWorkflowSubject(application *release.Application, recording *jobs.Recording) subject {
	s := subject{address: string(application.Address), params: map[string]string{}, properties: map[string]string{}}
	maps.Copy(s.properties, application.Properties)
	for _, param := range application.Params {
		value := recording.Properties[param.Key]
		if value == "" || !param.Required && !slices.Contains(recording.ProvidedKeys, param.Key) {
			continue
		}
		if param.Sensitive || value == jobconf.Masked {
			value = selectPlaceholder(param)
		}
		s.params[param.Name], s.properties[param.Key] = value, value
	}
	return s
}

// selectPlaceholder returns a value for a secret, which passes the param's checks if one of a few does.
func selectPlaceholder(param release.Param) string {
	candidates := []string{"REDACTED", "1000000", "false"}
	index := slices.IndexFunc(candidates, func(value string) bool { return param.Check == nil || param.Check(value) == nil })
	return candidates[max(index, 0)]
}

// buildCoordinatorSubject reports whether the source has the recording's coordinator, and that starts a workflow at
// the nominal time without any file.
func (r *replayer) buildCoordinatorSubject(source *release.Release) (subject, bool) {
	instances := source.Coordinators()
	index := slices.IndexFunc(instances, func(instance *release.Coordinator) bool {
		return r.recording.Instance != nil && instance.String() == r.recording.Instance.String()
	})
	if index < 0 || instances[index].Schedule == nil {
		return subject{}, false
	}
	instance, values := instances[index], map[string]string{}
	s := subject{
		address: instance.String(), params: map[string]string{},
		at: instance.Schedule.Zone.FormatLocal(r.recording.NominalTime),
	}
	for _, secret := range instance.Secrets {
		if secret.Required || r.recording.Properties[secret.Key] != "" {
			s.params[secret.Name] = selectPlaceholder(secret)
			values[secret.Key] = s.params[secret.Name]
		}
	}
	files, _ := simulator.NewFileSystem(r.target.NameNode, nil) // Only a path can be invalid.
	run, err := r.cluster.Materialize(instance, values, r.recording.NominalTime, files)
	if err != nil || len(run.MissingInputs) > 0 {
		return subject{}, false
	}
	s.properties = run.Properties
	return s, true
}

// A replayer simulates one recording.
type replayer struct {
	cluster   *simulator.Cluster
	target    *release.Target
	recording *jobs.Recording
	// mocks has those of the steps that any simulation has reached, by mockKey. A step that needs none has nil.
	mocks map[string]*simulator.Mock
	// simulationCount is the number of simulations in the current search.
	simulationCount int
}

// trial is one simulation, compared with the recording.
type trial struct {
	subject
	initialFiles map[string]string
	finalFiles   *simulator.FileSystem
	// steps are those that both the simulation and the job have reached, in order.
	steps []replayedStep
	// matchCount is the number of nodes that ended as in the job, before the first one that did not.
	matchCount int
	// difference describes that node, or else a different status. It is empty if there is none.
	difference string
	// differingNode and differingPath are nil unless there is such a node.
	differingNode *simulator.NodeRun
	differingPath []string
	// routeDifference describes the first step before difference that only the job or only the simulation has reached.
	// It does not end the comparison, since later nodes may still need files.
	routeDifference string
}

func (t *trial) getFirstDifference() string { return cmp.Or(t.routeDifference, t.difference) }

func (t *trial) isBetterThan(other *trial) bool {
	return t.getFirstDifference() == "" && other.getFirstDifference() != "" || t.matchCount > other.matchCount
}

func (r *replayer) simulate(s subject, files map[string]string) (*trial, error) {
	r.simulationCount++
	for {
		fileSystem, err := simulator.NewFileSystem(r.target.NameNode, files)
		if err != nil {
			return nil, err
		}
		job, err := r.cluster.Run(simulator.Scenario{
			Properties: s.properties, Files: fileSystem, Now: r.getStartTime(s), FindMock: r.findMock,
		})
		missing, isMissing := errors.AsType[*simulator.MissingCaptureError](err)
		if isMissing && r.declareAbsentKey(missing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		t := &trial{subject: s, initialFiles: files, finalFiles: fileSystem}
		r.compareJobs(t, job, r.recording.JobTree, nil, "")
		return t, nil
	}
}

// getStartTime returns the result of timestamp() in the run block of s.
func (r *replayer) getStartTime(s subject) time.Time {
	if s.at == "" {
		return testsuite.WorkflowStartTime
	}
	return r.recording.NominalTime
}
