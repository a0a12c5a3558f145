package jobs

import (
	"context"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// maxAncestors is Oozie's limit for sub-workflows, with a coordinator and a bundle above them.
const maxAncestors = 52

// newRedactor returns a redactor for the properties of a job and for the secrets of ancestorID and its
// ancestors, which may have passed their values down under other keys. ancestorID may be empty.
func (s *Service) newRedactor(ctx context.Context, conf oozie.Conf, ancestorID string) (*jobconf.Redactor, error) {
	redactor := &jobconf.Redactor{}
	for _, known := range []*release.Release{s.Deployed, s.Source} {
		redactor.AddKeys(known.SensitiveKeys()...)
	}
	redactor.AddProperties(conf)
	for depth := 0; ancestorID != "" && depth <= maxAncestors; depth++ {
		var err error
		ancestorID, err = s.addJobSecrets(ctx, redactor, ancestorID)
		if cluster.IsJobNotFound(err) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return redactor, nil
}

// addJobSecrets adds the secrets of the job that id belongs to, and returns the id of its parent.
func (s *Service) addJobSecrets(ctx context.Context, redactor *jobconf.Redactor, id string) (parentID string, err error) {
	kind, id, _, err := oozie.ParseID(id)
	if err != nil {
		return "", err
	}
	job, err := s.GetJob(ctx, kind, id)
	redactor.AddProperties(job.Conf)
	addActionSecrets(redactor, job.Actions)
	return job.ParentID, err
}

// addActionSecrets adds the secrets in the evaluated XML and in the captured output of actions.
func addActionSecrets(redactor *jobconf.Redactor, actions []oozie.Action) {
	for _, action := range actions {
		redactor.AddFile("action.xml", action.Conf)
		redactor.AddFile("output.properties", action.Data)
	}
}
