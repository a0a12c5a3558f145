package command

import (
	"context"
	"fmt"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

// withService connects to the target of source and calls operation. The service's deployed release is empty.
func withService(source *compiler.Result, operation func(*jobs.Service) error) error {
	deployer, err := deploy.Open(source.Target)
	if err != nil {
		return err
	}
	defer deployer.Close()
	return operation(&jobs.Service{Connection: deployer.Connection, Source: source.Release, Deployed: &release.Release{}})
}

func withOozieService(source *compiler.Result, operation func(*jobs.Service) error) error {
	if source.Target.OozieURL == "" {
		return jobs.ErrNoOozie
	}
	return withService(source, operation)
}

func loadDeployedRelease(ctx context.Context, service *jobs.Service) error {
	manifest, err := deploy.ReadManifest(ctx, service.Store)
	if err == nil {
		service.Deployed = manifest.Release
		service.Root = deploy.Snapshot{Target: service.Target, Store: service.Store, Manifest: manifest}
	}
	return err
}

// withDeployedService is for the commands that submit a job, which require the deployed release.
func withDeployedService(ctx context.Context, source *compiler.Result, operation func(*jobs.Service) error) error {
	return withOozieService(source, func(service *jobs.Service) error {
		if err := deploy.CheckTarget(ctx, service.Store, service.Target); err != nil {
			return err
		}
		if err := loadDeployedRelease(ctx, service); err != nil {
			return err
		}
		return operation(service)
	})
}

const onlyDeployedLimitation = "only the deployed release is available"

// withInspectionService is for the commands that inspect jobs. To know which values to redact they require the source
// or the deployed release, but not both, so that they work while HDFS is unavailable.
func withInspectionService(ctx context.Context, s *session, operation func(*jobs.Service) error) error {
	source, err := s.compileOrLoadTarget(ctx, onlyDeployedLimitation)
	if err != nil {
		return err
	}
	return withInspectionServiceOf(ctx, s, source, operation)
}

// withInspectionServiceOf is withInspectionService for a project that has been compiled.
func withInspectionServiceOf(
	ctx context.Context, s *session, source *compiler.Result, operation func(*jobs.Service) error,
) error {
	return withOozieService(source, func(service *jobs.Service) error {
		if err := loadDeployedRelease(ctx, service); err != nil {
			if len(service.Source.Applications) == 0 || ctx.Err() != nil {
				return err
			}
			view.PrintWarning(s.out, fmt.Errorf("only the source is available, because the root cannot be read: %w", err))
		}
		return operation(service)
	})
}

const jobArgumentHelp = "JOB is a job's id, or an application's address for its newest job."

// withJob is withInspectionService for a command whose argument is a JOB. It resolves job to an id.
func withJob(ctx context.Context, s *session, job string, operation func(service *jobs.Service, id string) error) error {
	return withInspectionService(ctx, s, func(service *jobs.Service) error {
		id, err := service.Resolve(ctx, job)
		if err != nil {
			return err
		}
		return operation(service, id)
	})
}
