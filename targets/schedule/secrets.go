package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Secrets looks up the value provided for a sensitive param. It may be nil.
type Secrets func(name string) (value string, provided bool)

// lookup treats an empty value as missing, since CI systems set a withheld secret to the empty string.
func (s Secrets) lookup(name string) (string, bool) {
	if s == nil {
		return "", false
	}
	value, provided := s(name)
	return value, provided && value != ""
}

// Values returns the values that are provided for the sensitive params of the scheduled jobs in r.
func (s Secrets) Values(r *release.Release) []string {
	var values []string
	for _, coordinator := range r.Coordinators() {
		for _, param := range coordinator.Secrets {
			if value, provided := s.lookup(param.Name); provided {
				values = append(values, value)
			}
		}
	}
	return values
}

// CheckSecrets rejects names that are not sensitive params of a scheduled job.
func CheckSecrets(desired *release.Release, names []string) error {
	var known []string
	for _, instance := range desired.Coordinators() {
		for _, secret := range instance.Secrets {
			known = append(known, secret.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no scheduled job has a sensitive param %q; other params are set in the source, "+
				"so that every machine plans alike", name)
		}
	}
	return nil
}

// findStoredSecret returns the value of key in the latest of jobs that has one. The open jobs take precedence, since a
// backfill may have been given another value.
func findStoredSecret(jobs []observedJob, key string) (value string) {
	for _, j := range slices.Backward(jobs) {
		switch {
		case j.live == nil || j.live.Conf[key] == "":
		case j.Phase != phaseClosed:
			return j.live.Conf[key]
		case value == "":
			value = j.live.Conf[key]
		}
	}
	return value
}

// requireSecrets lists the values that a step needs and cannot take from its jobs.
func (p *planner) requireSecrets(d *draft) {
	if !d.Submit && !slices.ContainsFunc(d.jobs, observedJob.isActive) {
		return
	}
	for _, secret := range d.Desired.Secrets {
		value, provided := p.Secrets.lookup(secret.Name)
		held := findStoredSecret(d.jobs, secret.Key)
		if (provided && value != held || secret.Required && held == "") && !slices.Contains(d.Needs, secret.Name) {
			d.Needs = append(d.Needs, secret.Name)
		}
		if provided {
			if err := checkSecret(secret, value); err != nil {
				p.reject(d.identity(), "cannot be given %v", err)
			}
		}
	}
}

func checkSecret(secret release.Param, value string) (err error) {
	switch {
	case secret.Check != nil:
		err = secret.Check(value)
	case value != strings.TrimSpace(value):
		err = errors.New("it has white space at an end, which Oozie drops")
	}
	if err != nil {
		return fmt.Errorf("the value of sensitive param %s: %w", secret.Name, err)
	}
	return nil
}

// secretValues are sensitive values by their property's key.
type secretValues map[string]string

// resolve returns an instance's sensitive values: those in needs from s, and the others from its jobs.
func (s Secrets) resolve(desiredInstance *release.Coordinator, needs []string, jobs []observedJob) (secretValues, error) {
	values := secretValues{}
	for _, secret := range desiredInstance.Secrets {
		value, provided := s.lookup(secret.Name)
		held := findStoredSecret(jobs, secret.Key)
		switch needed := slices.Contains(needs, secret.Name); {
		case needed && !provided:
			return nil, fmt.Errorf("%s needs a value for sensitive param %s; set HOWDAH_PARAM_%[2]s, "+
				"or pass --param %[2]s=VALUE", desiredInstance.Identity, secret.Name)
		case needed:
			if err := checkSecret(secret, value); err != nil {
				return nil, err
			}
		case provided && held != "" && value != held:
			return nil, fmt.Errorf("sensitive param %s has a new value, which the plan for %s does not show; "+
				"plan again with that value set", secret.Name, desiredInstance.Identity)
		default:
			value = held
		}
		if value != "" {
			values[secret.Key] = value
		}
	}
	return values, nil
}

// resolveDeployed is resolve for a command that shows no plan: a value that is provided replaces that of jobs.
func (s Secrets) resolveDeployed(instance *release.Coordinator, jobs []observedJob) (secretValues, error) {
	var needs []string
	for _, secret := range instance.Secrets {
		if _, provided := s.lookup(secret.Name); provided || secret.Required && findStoredSecret(jobs, secret.Key) == "" {
			needs = append(needs, secret.Name)
		}
	}
	return s.resolve(instance, needs, jobs)
}

// ReadStoredSecrets returns, by key, the values of instance's sensitive params that its jobs have now.
func (s Reconciler) ReadStoredSecrets(ctx context.Context, instance *release.Coordinator) (map[string]string, error) {
	values := map[string]string{}
	if len(instance.Secrets) == 0 {
		return values, nil
	}
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	jobs := state.listObservedJobs(state.ledger.findOrAddEntry(instance.Identity))
	for _, secret := range instance.Secrets {
		values[secret.Key] = findStoredSecret(jobs, secret.Key)
	}
	return values, nil
}

// newRedactor returns a redactor for the properties of a live job, of which params are known to be sensitive.
func newRedactor(conf map[string]string, params []release.Param) *jobconf.Redactor {
	redactor := &jobconf.Redactor{}
	for _, param := range params {
		redactor.AddKeys(param.Key)
	}
	redactor.AddProperties(conf)
	return redactor
}

// redactError removes secrets from err, since Oozie quotes what it rejects.
func (d *jobDefinition) redactError(err error) error {
	if err == nil {
		return nil
	}
	redactor := newRedactor(d.Properties, nil)
	redactor.AddFile(d.Definition, string(d.document))
	redactor.AddValues(slices.Collect(maps.Values(d.secrets))...)
	return redactor.RedactError(err)
}

// formatMemberSecretKey returns the bundle's property for a member's sensitive value, which keeps it out of the document.
func formatMemberSecretKey(token, key string) string {
	return jobconf.MemberSecretPrefix + token + "." + key
}
