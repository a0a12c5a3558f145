package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Submission is a deployed design or workflow, with the params provided so far.
type Submission struct {
	Application *release.Application
	// Params are those of the deployed application, with the source's checks.
	Params []release.Param
	// Difference describes how what will run differs from the source, or is empty.
	Difference string

	service *Service
	values  map[string]string
	// readsDeployedFiles is false for the rerun of an unknown application.
	readsDeployedFiles bool
}

// PrepareSubmission returns a submission of the application that selector matches.
func (s *Service) PrepareSubmission(ctx context.Context, selector string) (*Submission, error) {
	application, err := s.mergeKnownApplications().Find(selector)
	if err != nil {
		return nil, err
	}
	switch address := application.Address; {
	case application.Kind.IsScheduled():
		return nil, fmt.Errorf("%s is started by `howdah apply`; to run it for past times, use `howdah backfill`",
			address)
	case s.Target.IsLocal():
		return nil, fmt.Errorf("the target %q is a local directory, which Oozie cannot read; "+
			"choose one with an hdfs:// root", s.Target.Name)
	case s.Deployed.Application(address) == nil:
		return nil, fmt.Errorf("%s is not deployed on the target %q, or not shared with this user; "+
			"run `howdah apply` first", address, s.Target.Name)
	}
	return s.prepareDeployed(ctx, application)
}

// prepareDeployed returns the submission of a deployed application from its own directory.
func (s *Service) prepareDeployed(ctx context.Context, application *release.Application) (_ *Submission, err error) {
	submission := s.newSubmission(application)
	submission.readsDeployedFiles = true
	submission.Difference, err = s.describeDifference(ctx, application)
	// This check comes second, so that an apply's change to the definition is never reported as a manual edit.
	return submission, cmp.Or(submission.checkCurrent(ctx), err)
}

// checkCurrent returns an error if the files that Oozie reads may be of another release than the job properties.
func (b *Submission) checkCurrent(ctx context.Context) error {
	if !b.readsDeployedFiles {
		return nil
	}
	return b.service.Root.CheckCurrent(ctx, b.Application.Address)
}

func (s *Service) newSubmission(application *release.Application) *Submission {
	params := slices.Clone(application.Params)
	if source := s.Source.Application(application.Address); source != nil {
		for i := range params {
			if j := slices.IndexFunc(source.Params,
				func(p release.Param) bool { return p.Key == params[i].Key }); j >= 0 {
				params[i].Check = source.Params[j].Check
				params[i].Sensitive = params[i].Sensitive || source.Params[j].Sensitive
			}
		}
	}
	return &Submission{Application: application, Params: params, service: s, values: map[string]string{}}
}

func (s *Service) describeDifference(ctx context.Context, deployed *release.Application) (string, error) {
	definition, err := store.ReadFile(ctx, s.Store, deployed.Definition)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing from the target; `howdah apply` restores it", deployed.Definition)
	}
	if err != nil {
		return "", err
	}
	digests := map[string]release.Digest{}
	for _, file := range deployed.Files {
		digests[file.Path] = file.Digest
	}
	if digests[deployed.Definition] != release.Sum(definition) {
		return "its definition was edited on the target", nil
	}
	source := s.Source.Application(deployed.Address)
	if source == nil {
		return "it is no longer in the source", nil
	}
	var changed []string
	for _, file := range source.Files {
		if digests[file.Path] != file.Digest {
			changed = append(changed, file.Source)
		}
	}
	switch {
	case len(changed) > 0:
		slices.Sort(changed)
		return strings.Join(slices.Compact(changed), ", ") + " changed since the last apply", nil
	case len(source.Files) != len(deployed.Files):
		return "files were removed since the last apply", nil
	}
	return "", nil
}

// Set sets the param name to value, if value passes the param's checks.
func (b *Submission) Set(name, value string) error {
	param, err := release.CheckParamValue("the deployed "+string(b.Application.Address), b.Params, name, value)
	if err == nil {
		b.values[param.Key] = value
	}
	return err
}

// Value returns the value that param was set to, redacted for display.
func (b *Submission) Value(param release.Param) (value string, provided bool) {
	value, provided = b.values[param.Key]
	return b.newRedactor().RedactValue(param.Key, value), provided
}

// Missing lists the required params that have no value yet.
func (b *Submission) Missing() []release.Param {
	return slices.DeleteFunc(slices.Clone(b.Params), func(p release.Param) bool {
		_, provided := b.values[p.Key]
		return provided || !p.Required
	})
}

func (b *Submission) buildProperties() map[string]string {
	properties := map[string]string{}
	maps.Copy(properties, b.Application.Properties)
	maps.Copy(properties, b.values)
	properties[providedProperty] = encodeKeys(slices.Collect(maps.Keys(b.values)))
	var keys []string
	for _, param := range b.Params {
		if param.Sensitive {
			keys = append(keys, param.Key)
		}
	}
	if keys != nil {
		properties[jobconf.SensitiveKeysProperty] = strings.Join(keys, ",")
	}
	return properties
}

func (b *Submission) newRedactor() *jobconf.Redactor {
	redactor := &jobconf.Redactor{}
	redactor.AddProperties(b.buildProperties())
	return redactor
}

// DryRun asks the server whether it would accept the submission.
func (b *Submission) DryRun(ctx context.Context) error {
	_, err := b.service.Oozie.DryRun(ctx, b.buildProperties())
	return b.newRedactor().RedactError(err)
}

// Start submits the job and starts it. These are two requests, so that a job never runs if
// the response with its id is lost. The id is returned even if starting fails.
func (b *Submission) Start(ctx context.Context) (string, error) {
	id, err := b.submit(ctx)
	if err != nil {
		return "", b.newRedactor().RedactError(err)
	}
	// Oozie has read the definition by now, and an apply may have replaced it since Prepare.
	if err := b.checkCurrent(ctx); err != nil {
		killErr := b.service.Oozie.Kill(context.WithoutCancel(ctx), id)
		return id, errors.Join(fmt.Errorf("the job %s was not started: %w", id, err), killErr)
	}
	err = b.service.Oozie.Start(ctx, id)
	if errors.Is(err, oozie.ErrUnknownOutcome) {
		// The server ignores a start of a job that has started.
		err = b.service.Oozie.Start(ctx, id)
	}
	if err != nil {
		return id, b.newRedactor().RedactError(fmt.Errorf("the job %s was submitted, and starting it failed: %w",
			id, err))
	}
	return id, nil
}

// searchTimeout is how long to search for the job of a submission whose response was lost.
var searchTimeout = 5 * time.Second

func (b *Submission) submit(ctx context.Context) (string, error) {
	properties, label := b.buildProperties(), "howdah-"+rand.Text()
	if _, own := properties[oozie.ExternalIDProperty]; !own {
		properties[oozie.ExternalIDProperty] = label
	}
	id, err := b.service.Oozie.Submit(ctx, properties)
	if !errors.Is(err, oozie.ErrUnknownOutcome) {
		return id, err
	}
	search, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	searchErr := newPoller(searchTimeout).WaitUntil(search, func() (bool, error) {
		id, _ = b.service.Oozie.FindWorkflow(search, label)
		return id != "", nil
	})
	if searchErr != nil {
		return "", fmt.Errorf("%w\nNothing was started, so it is safe to run again; "+
			"a job that appears later stays in PREP", err)
	}
	return id, nil
}
