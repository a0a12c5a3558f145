package cluster

import (
	"context"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// OozieClient is implemented by *oozie.Client. Tests replace it to inject faults.
type OozieClient interface {
	URL() string
	GetVersion(ctx context.Context) (string, error)
	GetMode(ctx context.Context) (string, error)
	GetConfiguration(ctx context.Context) (map[string]string, error)
	ListSharelibs(ctx context.Context) ([]string, error)

	ListWorkflows(ctx context.Context, filter oozie.Filter) ([]oozie.Workflow, error)
	ListCoordinators(ctx context.Context, filter oozie.Filter) ([]oozie.Coordinator, error)
	ListBundles(ctx context.Context, filter oozie.Filter) ([]oozie.Bundle, error)
	FindWorkflow(ctx context.Context, externalID string) (string, error)
	GetWorkflow(ctx context.Context, id string) (*oozie.Workflow, error)
	GetCoordinator(ctx context.Context, id string, query oozie.ActionQuery) (*oozie.Coordinator, error)
	GetCoordinatorAction(ctx context.Context, id string) (*oozie.CoordinatorAction, error)
	GetBundle(ctx context.Context, id string) (*oozie.Bundle, error)
	GetMissingDependencies(ctx context.Context, id string, numbers []int) ([]oozie.Dependencies, error)
	GetStatus(ctx context.Context, id string) (oozie.Status, error)
	GetDefinition(ctx context.Context, id string) (string, error)
	GetLog(ctx context.Context, id string, kind oozie.LogKind) (string, error)

	Submit(ctx context.Context, properties map[string]string) (string, error)
	DryRun(ctx context.Context, properties map[string]string) (string, error)
	Update(ctx context.Context, id string, properties map[string]string) error
	DryRunUpdate(ctx context.Context, id string, properties map[string]string) error
	Change(ctx context.Context, id, value string) error
	Start(ctx context.Context, id string) error
	Suspend(ctx context.Context, id string) error
	Resume(ctx context.Context, id string) error
	Kill(ctx context.Context, id string) error
	KillActions(ctx context.Context, id string, numbers []int) ([]oozie.CoordinatorAction, error)
	RerunWorkflow(ctx context.Context, id string, skip []string, properties map[string]string) error
	RerunActions(
		ctx context.Context, id string, numbers []int, options oozie.RerunOptions,
	) ([]oozie.CoordinatorAction, error)
}
