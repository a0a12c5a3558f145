package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
)

// formatRunRerunCommand returns the command that has a coordinator job create run again, with a new workflow job.
func formatRunRerunCommand(coordinatorID string, run *oozie.CoordinatorAction) string {
	return fmt.Sprintf("howdah job rerun %s --at %s", coordinatorID, calendar.Zone{}.Format(run.Nominal.Time))
}

var errNoLongerDeployed = errors.New("no longer deployed")

// findDeployedInstance returns the deployed instance of the coordinator that started job. It is nil if the project does
// not define that coordinator.
func (s *Service) findDeployedInstance(ctx context.Context, job *Job) (*release.Coordinator, error) {
	if s.Root == nil {
		return nil, nil
	}
	_, coordinatorID, _, _ := oozie.ParseID(job.Parent)
	identities, err := s.Root.ReadJobInstances(ctx)
	if err != nil {
		return nil, err
	}
	identity, isRecorded := identities[coordinatorID]
	if !isRecorded {
		// The ledger drops a finished job before Oozie does.
		coordinator, err := s.GetJob(ctx, oozie.CoordinatorJob, coordinatorID)
		relative, _ := cluster.RelativizePath(s.Target, coordinator.Path)
		if err != nil || !strings.HasPrefix(relative, release.StateDir+"/") {
			return nil, err
		}
		directory, _ := cluster.RelativizePath(s.Target, coordinator.Conf[jobconf.ApplicationPathProperty])
		instances := slices.DeleteFunc(s.Deployed.Coordinators(),
			func(instance *release.Coordinator) bool { return path.Dir(instance.Definition) != directory })
		if len(instances) > 1 {
			instances = slices.DeleteFunc(instances,
				func(instance *release.Coordinator) bool { return instance.Name != coordinator.Name })
		}
		if len(instances) == 1 {
			return instances[0], nil
		}
	} else if identity.Address == "" {
		return nil, nil
	}
	for _, instance := range s.Deployed.Coordinators() {
		if isRecorded && instance.String() == identity.String() && instance.Definition != "" {
			return instance, nil
		}
	}
	return nil, fmt.Errorf("the coordinator that started %s (job %s) is %w, so the run's params are "+
		"unknown; add it to the source and run `howdah apply`, or start a new job with `howdah run`",
		job.ID, coordinatorID, errNoLongerDeployed)
}

// prepareScheduledRerun gives r the workflow and the properties with which instance would start its run now.
func (s *Service) prepareScheduledRerun(ctx context.Context, r *Rerun, instance *release.Coordinator) error {
	run, err := s.Oozie.GetCoordinatorAction(ctx, r.workflow.ParentID)
	if err != nil {
		return err
	}
	if run.WorkflowID != r.ID {
		return fmt.Errorf("the run %s was started again after the job %s, and is %s; `howdah job show %[1]s` "+
			"describes it", r.workflow.ParentID, r.ID, run.Status)
	}
	_, coordinatorID, _, _ := oozie.ParseID(r.workflow.ParentID)
	r.alternative = fmt.Sprintf("run all steps in a new job with `%s`", formatRunRerunCommand(coordinatorID, run))
	if err := s.Root.CheckCurrent(ctx, instance.Address); err != nil {
		return err
	}
	err = s.Root.CheckNoUnfinishedRun(ctx, s.Connection, instance.Identity, coordinatorID, run.Nominal.Time)
	if err != nil {
		return err
	}
	appPath, err := s.evaluateRun(ctx, r, instance, run)
	if err != nil {
		return fmt.Errorf("cannot evaluate the run %s with the deployed %s: %w", r.workflow.ParentID, instance, err)
	}
	r.retainedKeys, _ = decodeProvidedKeys(r.workflow)
	pathKey, uses := release.KindWorkflow.PathProperty(), s.Deployed.Application(instance.Address).Uses
	if len(uses) == 0 {
		r.Submission = s.newSubmission(&release.Application{Address: release.Address(r.ID)})
		r.properties[pathKey] = appPath
	} else {
		r.Submission, err = s.prepareDeployed(ctx, s.Deployed.Application(uses[0]))
		if err != nil {
			return err
		}
		// Unlike the coordinator's pinned copy, this path stays valid after later applies and gc.
		r.properties[pathKey] = jobconf.SubstituteAll(r.Application.Properties)[pathKey]
		if err := r.addDefaults(ctx); err != nil {
			return err
		}
	}
	if err := r.keepLateValues(ctx); err != nil {
		return err
	}
	return r.checkDroppedProperties(ctx)
}

// keepLateValues keeps the last run's values of r.runtimeKeys, if its coordinator passed them.
func (r *Rerun) keepLateValues(ctx context.Context) error {
	if len(r.runtimeKeys) == 0 {
		return nil
	}
	ownDefaults, err := r.service.readOwnDefaults(ctx, r.ID)
	if err != nil {
		return err
	}
	for _, key := range r.runtimeKeys {
		delete(r.properties, key)
		if previous := r.workflow.Conf[key]; previous != "" && previous != ownDefaults[key] {
			r.retainedKeys = append(r.retainedKeys, key)
		} else if !slices.ContainsFunc(r.Params, func(param release.Param) bool { return param.Key == key }) {
			return fmt.Errorf("only Oozie can evaluate the property %q, and the last run has no value for it; %s",
				key, r.alternative)
		}
	}
	return nil
}

// evaluateRun sets the properties, runtimeKeys and secretKeys of r from the deployed definition of instance, and returns
// the path of the workflow that it starts.
func (s *Service) evaluateRun(
	ctx context.Context, r *Rerun, instance *release.Coordinator, run *oozie.CoordinatorAction,
) (appPath string, err error) {
	content, err := store.ReadFile(ctx, s.Store, instance.Definition)
	if err != nil {
		return "", err
	}
	document, err := definition.ParseAs[*definition.Coordinator](content)
	if err != nil {
		return "", err
	}
	pathKey := release.KindCoordinator.PathProperty()
	application := s.Deployed.Application(instance.Address)
	properties := timetable.NewJobProperties(instance, application.Properties, r.workflow.User)
	secrets, err := s.Root.ReadStoredSecrets(ctx, s.Connection, instance)
	if err != nil {
		return "", err
	}
	for _, secret := range instance.Secrets {
		r.secretKeys = append(r.secretKeys, secret.Key)
		properties[secret.Key] = cmp.Or(secrets[secret.Key], r.workflow.Conf[secret.Key])
		if properties[secret.Key] == "" {
			properties.ClearReferences(secret.Key)
		}
	}
	properties = jobconf.SubstituteAll(properties)
	// The compiler has checked the zone's id.
	serverZone, _ := calendar.LoadZone(s.Target.Server.Timezone)
	table, err := timetable.Load(document, properties, serverZone)
	if err != nil {
		return "", err
	}
	evaluated, err := table.Run(run.Nominal.Time)
	if err != nil {
		return "", err
	}
	r.runtimeKeys = evaluated.LateParams
	maps.Copy(r.properties, properties)
	delete(r.properties, jobconf.UserProperty)
	delete(r.properties, pathKey)
	timetable.Properties(r.properties).ApplyParams(evaluated.Params)
	return properties.Resolve(document.Workflow.AppPath)
}
