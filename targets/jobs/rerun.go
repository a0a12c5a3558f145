package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Rerun is a finished workflow that is about to run again under its id.
type Rerun struct {
	// Submission accepts new values for params.
	*Submission
	// ID is the workflow job's, even if a coordinator's run was specified.
	ID string
	// Skipped are the steps that will not run again.
	Skipped []Step

	workflow *oozie.Workflow
	// properties are those of the deployed release, with its defaults.
	properties map[string]string
	// retainedKeys are the properties that keep the last run's values. Among them are runtimeKeys, which a coordinator
	// evaluates only on the cluster.
	retainedKeys, runtimeKeys []string
	// secretKeys are the sensitive params of that coordinator.
	secretKeys []string
	// alternative is the advice for a rerun that cannot be sent.
	alternative string
}

// PrepareRerun determines which steps a rerun skips: the ordinary ones that succeeded, or none if all is true.
// Checks, guards, on_failure and always steps are evaluated again.
func (s *Service) PrepareRerun(ctx context.Context, id string, all bool) (*Rerun, error) {
	workflow, err := s.resolveWorkflow(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case !workflow.Status.IsFinished():
		return nil, fmt.Errorf("%s is %s, and only a job that has ended can be rerun", workflow.ID, workflow.Status)
	}
	job, err := s.describeWithFailures(ctx, workflow)
	if err != nil {
		return nil, err
	}
	if !all && job.Status == oozie.Succeeded &&
		!slices.ContainsFunc(job.Steps, func(step Step) bool { return step.Failure != nil }) {
		return nil, fmt.Errorf("every step of %s succeeded; --all runs them all again", job.ID)
	}
	rerun := &Rerun{ID: job.ID, workflow: workflow, properties: map[string]string{}}
	if err := s.prepareResubmission(ctx, rerun, job); err != nil || all {
		return rerun, err
	}
	application := s.Deployed.Application(rerun.Application.Address)
	if application != nil && job.Address != "" && job.Address != application.Address {
		return nil, fmt.Errorf("%s ran %s, and its coordinator now starts %s, so no step can be skipped; add --all",
			job.ID, job.Address, application.Address)
	}
	// A node that the application no longer has is omitted too.
	ordinary := map[string]bool{}
	for _, node := range rerun.Application.Nodes {
		ordinary[node.Name] = node.Role == release.NodeOrdinary
	}
	for _, step := range job.Steps {
		if step.Status == oozie.ActionOK && (ordinary[step.Node] || application == nil && !step.Control) {
			rerun.Skipped = append(rerun.Skipped, step)
		}
	}
	return rerun, nil
}

// prepareResubmission determines the application and the properties of a rerun.
func (s *Service) prepareResubmission(ctx context.Context, r *Rerun, job *Job) (err error) {
	if kind, _, _, _ := oozie.ParseID(job.Parent); kind == oozie.CoordinatorJob {
		instance, err := s.findDeployedInstance(ctx, job)
		if err != nil {
			return err
		}
		if instance != nil {
			return s.prepareScheduledRerun(ctx, r, instance)
		}
	}
	application := s.Deployed.Application(job.Address)
	if application == nil {
		r.Submission = s.newSubmission(&release.Application{Address: release.Address(job.ID)})
		return s.checkUnmanagedPath(ctx, job)
	}
	r.Submission, err = s.prepareDeployed(ctx, application)
	if err != nil {
		return err
	}
	r.alternative = fmt.Sprintf("start a new job with `howdah run %s`", application.Address)
	r.retainedKeys, err = s.listProvidedKeys(ctx, r.workflow, application)
	if err != nil {
		return err
	}
	maps.Copy(r.properties, application.Properties)
	if job.Parent != "" {
		// The params in job.properties are only for a job that is submitted directly.
		for _, param := range application.Params {
			delete(r.properties, param.Key)
		}
	}
	// A parent may still pass any property.
	if err := r.addDefaults(ctx); err != nil || job.Parent != "" {
		return err
	}
	return r.checkDroppedProperties(ctx)
}

// checkUnmanagedPath rejects a job that is of no deployed application, if its files are or can be removed.
func (s *Service) checkUnmanagedPath(ctx context.Context, job *Job) error {
	relative, isInside := cluster.RelativizePath(s.Target, job.Path)
	if !isInside {
		return nil
	}
	if !strings.HasPrefix(relative, release.ContentDir+"/") {
		_, err := store.ReadFile(ctx, s.Store, resolveDefinitionPath(oozie.WorkflowJob, relative))
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if job.Address == "" {
		return fmt.Errorf("%s ran %s, which belongs to no deployed application or to several, so it cannot be rerun; "+
			"start a new job with `howdah run`", job.ID, job.Path)
	}
	return fmt.Errorf("%s ran %s, which is no longer deployed; add it to the source and run `howdah apply` first",
		job.ID, job.Address)
}

// buildRequest returns the properties to send, which Oozie overlays on those of the last run.
func (r *Rerun) buildRequest() (map[string]string, error) {
	properties := maps.Clone(r.properties)
	for _, key := range r.retainedKeys {
		delete(properties, key)
	}
	maps.Copy(properties, r.values)
	var sensitiveKeys []string
	for _, param := range r.Params {
		if param.Sensitive {
			sensitiveKeys = append(sensitiveKeys, param.Key)
		}
		_, isProvided := r.values[param.Key]
		switch previous := r.workflow.Conf[param.Key]; {
		case properties[param.Key] != "", !isProvided && previous != "" && slices.Contains(r.retainedKeys, param.Key):
		case param.Required || slices.Contains(r.runtimeKeys, param.Key):
			return nil, fmt.Errorf("the param %q of the deployed %s has no value; pass --param %[1]s=VALUE, or %[3]s",
				param.Name, r.Application.Address, r.alternative)
		case previous != "":
			return nil, fmt.Errorf("a rerun cannot empty the param %q or give it a run-time default, as Oozie would "+
				"keep the last run's value; pass a value with --param %[1]s=VALUE, or %s", param.Name, r.alternative)
		}
	}
	sensitiveKeys = slices.Concat(sensitiveKeys, r.secretKeys,
		strings.Split(r.workflow.Conf[jobconf.SensitiveKeysProperty], ","))
	slices.Sort(sensitiveKeys)
	properties[jobconf.SensitiveKeysProperty] = strings.Trim(strings.Join(slices.Compact(sensitiveKeys), ","), ",")
	if r.readsDeployedFiles {
		providedKeys := slices.DeleteFunc(slices.Clone(r.retainedKeys), func(key string) bool {
			return slices.Contains(r.runtimeKeys, key)
		})
		properties[formatProvidedProperty(r.workflow)] = encodeKeys(slices.AppendSeq(providedKeys, maps.Keys(r.values)))
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties, nil
}

// Start runs the job again.
func (r *Rerun) Start(ctx context.Context) error {
	properties, err := r.buildRequest()
	if err != nil {
		return err
	}
	var skip []string
	for _, step := range r.Skipped {
		skip = append(skip, step.Node)
	}
	redactor, err := r.service.newRedactor(ctx, r.workflow.Conf, "")
	if err != nil {
		return err
	}
	// The log and the skipped steps still contain the sensitive values that the rerun replaces.
	for key, value := range r.workflow.Conf {
		if replacement, provided := properties[key]; provided && replacement != value &&
			redactor.RedactValue(key, value) == jobconf.Masked {
			properties[fmt.Sprintf("%s%d.%s", jobconf.FormerValuePrefix, r.workflow.Run, key)] = value
		}
	}
	if _, isSet := r.workflow.Conf[oozie.RerunFailedNodesProperty]; isSet {
		properties[oozie.RerunFailedNodesProperty] = "false"
	}
	redactor.AddProperties(properties)
	sendErr := redactor.RedactError(r.service.Oozie.RerunWorkflow(ctx, r.ID, skip, properties))
	if sendErr != nil && !errors.Is(sendErr, oozie.ErrUnknownOutcome) {
		return sendErr
	}
	now, err := r.service.Oozie.GetWorkflow(ctx, r.ID)
	if err == nil && now.Run > r.workflow.Run {
		return nil
	}
	return errors.Join(fmt.Errorf("%s shows no new run", r.ID), sendErr, err)
}
