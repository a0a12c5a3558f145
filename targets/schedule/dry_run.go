package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

// StagedFiles maps the path of each file that an apply will write to that of its upload. Both are relative to the root.
type StagedFiles map[string]string

// DryRun has Oozie validate every definition that the plan submits or updates, before any file or job is changed.
// A bundle would report an invalid member only by failing, after its predecessor has ended.
func (a *Applier) DryRun(ctx context.Context, staged StagedFiles) error {
	if len(a.tasks) == 0 {
		return nil
	}
	err := a.fenceSubmissions(ctx, a.state, func() error {
		return runParallel(a.tasks, func(t *task) error { return t.wrapError(a.dryRunTask(ctx, t, staged)) })
	})
	if err != nil {
		return fmt.Errorf("no file or job was changed: %w", err)
	}
	return nil
}

// fenceSubmissions prevents an in-flight submission from creating a job, by deleting the document that Oozie needs.
// A submission that has already read its document has until intermediateWork returns to become visible.
func (s Reconciler) fenceSubmissions(ctx context.Context, state *State, intermediateWork func() error) error {
	err := runParallel(state.unconfirmedSubmissions, func(sub submission) error {
		return s.Store.Remove(ctx, documentPath(sub.token))
	})
	if err == nil {
		err = intermediateWork()
	}
	if err != nil {
		return err
	}
	return runParallel(state.unconfirmedSubmissions, func(sub submission) error {
		id, err := s.findSubmittedJob(ctx, sub)
		if id != "" {
			return ErrStale
		}
		return err
	})
}

func (a *Applier) dryRunTask(ctx context.Context, t *task, staged StagedFiles) error {
	if t.definition == nil {
		return nil
	}
	if err := a.readDefinition(ctx, t.definition, staged); err != nil {
		return err
	}
	d := a.redirectIncludes(t.definition, staged)
	for _, j := range a.state.listObservedJobs(t.entry) {
		if t.needsUpdate(j) && !j.isAwaitingKickOff() {
			err := a.withDryRunDocument(ctx, func(token string) error {
				return a.updateJob(ctx, suspendInputLogic(d), j, token, a.Oozie.DryRunUpdate)
			})
			if err != nil {
				return err
			}
		}
	}
	if !t.Submit {
		return nil
	}
	var times *calendar.Schedule
	if d.Schedule != nil {
		// An old start time would make the server look for inputs that no longer exist.
		segments := slices.Concat(d.Schedule.Segments(a.Now()), d.Schedule.Segments(d.Schedule.Start),
			[]calendar.Schedule{*d.Schedule})
		times = &segments[0]
	}
	return a.dryRunSubmission(ctx, d, times)
}

func (s Reconciler) dryRunSubmission(ctx context.Context, d *jobDefinition, times *calendar.Schedule) error {
	return s.withDryRunDocument(ctx, func(token string) error {
		properties, err := s.uploadDefinition(ctx, suspendInputLogic(d), token, d.Name, times)
		if err == nil {
			_, err = s.Oozie.DryRun(ctx, properties)
		}
		return err
	})
}

// suspendInputLogic returns a copy of d whose input logic is never satisfied. If the inputs of a run exist, Oozie's dry
// run goes on to evaluate the logic without the state that a real run has, and rejects a valid definition.
func suspendInputLogic(d *jobDefinition) *jobDefinition {
	if d.root == nil || d.root.Child("input-logic") == nil || len(d.root.Child("input-logic").Children) != 1 {
		return d
	}
	suspended, root := *d, *d.root
	suspended.root, root.Children = &root, slices.Clone(root.Children)
	index := slices.Index(root.Children, root.Child("input-logic"))
	logic := *root.Children[index]
	prefix := strings.TrimSuffix(logic.Name, logic.Local())
	// A combine of undeclared inputs waits. As the last operand, it leaves Oozie's validation of the others unchanged.
	undeclared := xmltree.New(prefix+"data-in").WithAttr("dataset", "howdah-dry-run")
	logic.Children = []*xmltree.Element{
		xmltree.New(prefix+"and", logic.Children[0], xmltree.New(prefix+"combine", undeclared, undeclared)),
	}
	root.Children[index] = &logic
	return &suspended
}

// withDryRunDocument calls dryRun with the token of a document, which it then deletes.
func (s Reconciler) withDryRunDocument(ctx context.Context, dryRun func(token string) error) error {
	token := "dry-run-" + strings.ToLower(rand.Text())
	return errors.Join(dryRun(token), s.Store.Remove(context.WithoutCancel(ctx), documentPath(token)))
}

// redirectIncludes returns a copy of d that reads its staged files of datasets from the staging directory.
func (s Reconciler) redirectIncludes(d *jobDefinition, staged StagedFiles) *jobDefinition {
	if d.root == nil || d.root.Child("datasets") == nil {
		return d
	}
	redirected, root := *d, *d.root
	redirected.root, root.Children = &root, slices.Clone(root.Children)
	index := slices.Index(root.Children, root.Child("datasets"))
	datasets := *root.Children[index]
	root.Children[index], datasets.Children = &datasets, slices.Clone(datasets.Children)
	for i, child := range datasets.Children {
		uri := jobconf.Substitute(strings.TrimSpace(child.Text), func(key string) (string, bool) {
			value := cmp.Or(d.Properties[key], d.secrets[key])
			return value, value != ""
		})
		name, isUnderRoot := cluster.RelativizePath(s.Target, uri)
		if child.Local() == "include" && isUnderRoot && staged[name] != "" {
			datasets.Children[i] = xmltree.Leaf(child.Name, elEscaper.Replace(s.formatURI(staged[name])))
		}
	}
	return &redirected
}
