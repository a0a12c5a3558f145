package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

// Job is what apply keeps running for a coordinator or a bundle.
type Job struct {
	// Coordinators contains a bundle's enabled members, or the coordinator itself.
	// It is empty for a coordinator that runs only as a member of bundles.
	Coordinators []Coordinator `json:"coordinators,omitempty"`
	// Name is a bundle's name, with its params substituted.
	Name string `json:"name,omitempty"`
	// KickOff is the time before which a bundle starts no member.
	KickOff time.Time `json:"kick_off,omitzero"`
	// Adopt is the id of a running job to adopt. It is not stored: the ledger
	// records an adoption, so removing the block changes nothing.
	Adopt string `json:"-"`
	// Verbatim is the block's setting of that name, for the HCL that a rejected adoption prints. It is not stored.
	Verbatim bool `json:"-"`
}

// Coordinator is one running instance of a coordinator definition.
type Coordinator struct {
	Identity
	// Name is the name that Oozie shows.
	Name string `json:"name"`
	// Definition is the path of coordinator.xml under the root, and Digest that of its content.
	Definition string `json:"definition,omitempty"`
	Digest     Digest `json:"digest,omitempty"`
	// AppPath is set instead of Definition for a member that is defined outside the project.
	// Its schedule is unknown.
	AppPath string `json:"app_path,omitempty"`
	// Revision changes with anything that affects a run, and not with the name or the schedule.
	Revision Digest `json:"revision"`
	// Schedule is nil if it is unknown.
	Schedule *calendar.Schedule `json:"schedule,omitempty"`
	// ValidationError is the reason why the coordinator cannot be submitted, or "".
	ValidationError string `json:"obstacle,omitempty"`
	// Properties are the job's properties, except secrets and user.name.
	Properties map[string]string `json:"properties,omitempty"`
	// Secrets are the sensitive params, whose values are provided to apply.
	Secrets []Param `json:"secrets,omitempty"`
	// Inputs are the datasets that runs wait for, where the project declares them.
	Inputs []Input `json:"inputs,omitempty"`
	// ReachableFiles lists the files under ContentDir that runs read.
	ReachableFiles []string `json:"reach,omitempty"`
	// Unpinned is true if runs read a workflow at its own path, so a change affects them before the job is updated.
	Unpinned bool    `json:"unpinned,omitempty"`
	Private  bool    `json:"private,omitempty"`
	CatchUp  CatchUp `json:"catch_up,omitempty"`
	Paused   bool    `json:"paused,omitempty"`
	// AutostartDisabled prevents apply from starting a first job. An adopted job is kept running.
	AutostartDisabled bool `json:"dormant,omitempty"`
	// PreventDestroy makes plan reject ending or replacing the job.
	PreventDestroy bool `json:"prevent_destroy,omitempty"`
	// Critical is the bundle's flag of that name.
	Critical bool `json:"critical,omitempty"`
}

// Identity identifies a coordinator instance across releases.
type Identity struct {
	// Address is empty for a member that is defined outside the project.
	Address Address `json:"address,omitempty"`
	Bundle  Address `json:"bundle,omitempty"`
	// Member is the label of a member block.
	Member string `json:"member,omitempty"`
}

// String returns the instance's address: the coordinator's, or bundle.x.member.y.
func (i Identity) String() string {
	if i.Member != "" {
		return string(i.Bundle) + ".member." + i.Member
	}
	return string(i.Address)
}

// Owner is the application whose Job contains the instance.
func (i Identity) Owner() Address { return cmp.Or(i.Bundle, i.Address) }

// CatchUp is the policy for past nominal times that no job has run.
type CatchUp string

// The catch-up policies.
const (
	CatchUpUnset CatchUp = ""
	CatchUpRun   CatchUp = "run"
	CatchUpSkip  CatchUp = "skip"
)

// Input is a dataset that a coordinator waits for.
type Input struct {
	Name string `json:"name"`
	// URI contains no EL except the variables that InstanceURI substitutes.
	URI       string            `json:"uri"`
	Instances calendar.Schedule `json:"instances"`
}

// InstanceURI returns the URI of the instance at time t.
func (i Input) InstanceURI(t time.Time) string { return i.Instances.ExpandURITemplate(i.URI, t) }

// Coordinators lists every coordinator instance, in the order of the applications.
func (r *Release) Coordinators() []*Coordinator {
	var all []*Coordinator
	for _, application := range r.Applications {
		if application.Job != nil {
			for i := range application.Job.Coordinators {
				all = append(all, &application.Job.Coordinators[i])
			}
		}
	}
	return all
}

// SelectCoordinators returns the instances that selector matches: those of a
// coordinator or bundle, or one member, as bundle.x.member.y.
func (r *Release) SelectCoordinators(selector string) ([]*Coordinator, error) {
	instances := r.Coordinators()
	members := slices.DeleteFunc(slices.Clone(instances), func(instance *Coordinator) bool {
		return instance.Member == "" || !strings.Contains(selector, ".member.") ||
			!Address(instance.String()).IsWithin(selector)
	})
	if len(members) > 0 {
		return members, nil
	}
	scheduled := slices.DeleteFunc(r.Addresses(), func(a Address) bool { return !r.Application(a).Kind.IsScheduled() })
	addresses, err := Select(selector, scheduled)
	if err != nil {
		if other, _ := r.Find(selector); other != nil {
			return nil, fmt.Errorf("%s has no schedule; name a coordinator or a bundle", other.Address)
		}
		return nil, err
	}
	selected := map[Address]bool{}
	for _, address := range addresses {
		selected[address] = true
	}
	instances = slices.DeleteFunc(instances,
		func(c *Coordinator) bool { return !selected[c.Address] && !selected[c.Bundle] })
	if len(instances) == 0 {
		return nil, fmt.Errorf("%q is not enabled in any bundle", selector)
	}
	return instances, nil
}

// FindCoordinator is SelectCoordinators for a selector that must match one instance.
func (r *Release) FindCoordinator(selector string) (*Coordinator, error) {
	instances, err := r.SelectCoordinators(selector)
	if err != nil {
		return nil, err
	}
	if len(instances) > 1 {
		var names []Address
		for _, instance := range instances {
			names = append(names, Address(instance.String()))
		}
		return nil, newAmbiguousAddressError(selector, names)
	}
	return instances[0], nil
}

// Times returns the schedule, or an error with the reason why it is unknown.
func (c *Coordinator) Times() (*calendar.Schedule, error) {
	switch {
	case c.ValidationError != "":
		return nil, fmt.Errorf("%s cannot be scheduled: %s", c, c.ValidationError)
	case c.Schedule == nil:
		return nil, fmt.Errorf("the schedule of %s is unknown: it is defined in %s, outside the project", c, c.AppPath)
	}
	return c.Schedule, nil
}
