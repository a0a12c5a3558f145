package jobs

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Root is what the target's root records besides its current release.
type Root interface {
	// CheckCurrent returns an error if an apply has changed, or is changing, the files of a deployed application.
	CheckCurrent(ctx context.Context, address release.Address) error
	// ReadReleases returns the earlier releases that the root keeps.
	ReadReleases(ctx context.Context) ([]*release.Release, error)
	// ReadJobOwners returns the application of each coordinator and bundle job that Howdah started, by job id.
	ReadJobOwners(ctx context.Context) (map[string]release.Address, error)
	// ReadJobInstances returns the instance of each coordinator job that Howdah manages, by job id.
	ReadJobInstances(ctx context.Context) (map[string]release.Identity, error)
	// CheckNoUnfinishedRun returns an error if a job of instance other than jobID has not finished nominalTime.
	CheckNoUnfinishedRun(
		ctx context.Context, connection cluster.Connection, instance release.Identity, jobID string, nominalTime time.Time,
	) error
	// ReadStoredSecrets returns, by key, the values of instance's sensitive params that its jobs have now.
	ReadStoredSecrets(
		ctx context.Context, connection cluster.Connection, instance *release.Coordinator,
	) (map[string]string, error)
}

type addressSet map[release.Address]bool

// findUnique returns the set's element, or "" unless there is exactly one.
func (s addressSet) findUnique() release.Address {
	if len(s) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(s))[0]
}

func addAddress[Key comparable](sets map[Key]addressSet, key Key, address release.Address) {
	if sets[key] == nil {
		sets[key] = addressSet{}
	}
	sets[key][address] = true
}

// jobKey is a name or a path, for one kind of job.
type jobKey struct {
	kind oozie.JobType
	text string
}

// callKey is the path of a pinned copy, with an application that starts that copy.
type callKey struct {
	path   string
	caller release.Address
}

// ownerIndex maps what Oozie reports of a job to the applications that it can belong to. Paths are relative to the root.
type ownerIndex struct {
	byName       map[jobKey]addressSet
	byDefinition map[jobKey]addressSet
	byCopy       map[string]addressSet
	byCall       map[callKey]addressSet
}

// newOwnerIndex indexes releases. moves gives the current address of each application that was renamed.
func newOwnerIndex(moves map[release.Address]release.Address, releases ...*release.Release) *ownerIndex {
	index := &ownerIndex{
		map[jobKey]addressSet{}, map[jobKey]addressSet{}, map[string]addressSet{}, map[callKey]addressSet{},
	}
	resolveMove := func(address release.Address) release.Address { return cmp.Or(moves[address], address) }
	for _, r := range releases {
		for _, application := range r.Applications {
			kind, address := oozie.JobTypeOf(application.Kind), resolveMove(application.Address)
			addAddress(index.byName, jobKey{kind, application.Name}, address)
			addAddress(index.byDefinition, jobKey{kind, application.Definition}, address)
			for callee, copyPath := range findDirectCopies(r, application) {
				addAddress(index.byCopy, copyPath, resolveMove(callee))
				addAddress(index.byCall, callKey{copyPath, address}, resolveMove(callee))
			}
		}
		for _, use := range r.Coordinators() {
			addAddress(index.byName, jobKey{oozie.CoordinatorJob, use.Name}, resolveMove(use.Address))
		}
	}
	return index
}

// findDirectCopies returns the path of the pinned copy of each workflow that caller starts directly.
func findDirectCopies(r *release.Release, caller *release.Application) map[release.Address]string {
	copies, direct := caller.PinnedCopies(), map[release.Address]string{}
	// A workflow with no copy of its own is identical to, and so has the name of, one that has.
	copyByName := map[string]string{}
	for address, copyPath := range copies {
		if callee := r.Application(address); callee != nil {
			copyByName[callee.Name] = copyPath
		}
	}
	for _, address := range caller.Uses {
		copyPath, callee := copies[address], r.Application(address)
		if copyPath == "" && callee != nil && callee.Layout == release.Pinned && !callee.Kind.IsScheduled() {
			copyPath = copyByName[callee.Name]
		}
		if copyPath != "" {
			direct[address] = copyPath
		}
	}
	return direct
}

// ownerCache stores what findOwner has read and computed. Each field is nil until it is first needed.
type ownerCache struct {
	// current indexes the deployed release and the source, and all the earlier releases too.
	current, all *ownerIndex
	byJobID      map[string]release.Address
}

func (s *Service) getCurrentIndex() *ownerIndex {
	s.ownersMutex.Lock()
	defer s.ownersMutex.Unlock()
	if s.owners.current == nil {
		s.owners.current = newOwnerIndex(nil, s.mergeKnownApplications())
	}
	return s.owners.current
}

func (s *Service) loadFullIndex(ctx context.Context) (*ownerIndex, error) {
	s.ownersMutex.Lock()
	defer s.ownersMutex.Unlock()
	if s.owners.all != nil {
		return s.owners.all, nil
	}
	releases := []*release.Release{s.Deployed, s.Source}
	if s.Root != nil {
		earlier, err := s.Root.ReadReleases(ctx)
		if err != nil {
			return nil, err
		}
		releases = append(releases, earlier...)
	}
	moves := map[release.Address]release.Address{}
	for _, move := range s.Source.Moves {
		if s.Deployed.Application(move.From) == nil {
			moves[move.From] = move.To
		}
	}
	s.owners.all = newOwnerIndex(moves, releases...)
	return s.owners.all, nil
}

func (s *Service) loadJobOwners(ctx context.Context) (_ map[string]release.Address, err error) {
	s.ownersMutex.Lock()
	defer s.ownersMutex.Unlock()
	if s.owners.byJobID == nil && s.Root != nil {
		s.owners.byJobID, err = s.Root.ReadJobOwners(ctx)
	}
	return s.owners.byJobID, err
}

// findOwner returns the address of the application that a job runs, or "" if that cannot be determined.
// Applications can share a name, and identical ones a pinned copy, so neither decides unless it is unique.
func (s *Service) findOwner(ctx context.Context, kind oozie.JobType, job Summary) (release.Address, error) {
	if kind != oozie.WorkflowJob {
		owners, err := s.loadJobOwners(ctx)
		if owner, isRecorded := owners[job.ID]; isRecorded || err != nil {
			return owner, err
		}
	}
	relative, isInside := cluster.RelativizePath(s.Target, job.Path)
	if !isInside && job.Path != "" {
		return "", nil
	}
	definition := jobKey{kind, resolveDefinitionPath(kind, relative)}
	if owner := s.getCurrentIndex().byDefinition[definition].findUnique(); owner != "" {
		return owner, nil
	}
	index, err := s.loadFullIndex(ctx)
	if err != nil {
		return "", err
	}
	copyOwners := index.byCopy[definition.text]
	topDirectory, _, _ := strings.Cut(relative, "/")
	switch {
	case len(copyOwners) > 1:
		caller, err := s.findParentOwner(ctx, job.Parent)
		return index.byCall[callKey{definition.text, caller}].findUnique(), err
	case len(copyOwners) == 1:
		return copyOwners.findUnique(), nil
	case job.Path == "", topDirectory == release.ContentDir, topDirectory == release.StateDir:
		// The path is unknown, or gc has removed the release or the ledger entry that had it.
		return index.byName[jobKey{kind, job.Name}].findUnique(), nil
	}
	return index.byDefinition[definition].findUnique(), nil
}

// findParentOwner is findOwner for the workflow or coordinator action with the id parentID, which may be empty.
func (s *Service) findParentOwner(ctx context.Context, parentID string) (release.Address, error) {
	kind, id, _, err := oozie.ParseID(parentID)
	if err != nil {
		return "", nil
	}
	if kind != oozie.WorkflowJob {
		owners, err := s.loadJobOwners(ctx)
		return owners[id], err
	}
	parent, err := s.Oozie.GetWorkflow(ctx, id)
	if cluster.IsJobNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return s.findOwner(ctx, kind, newSummary(cluster.ConvertWorkflow(parent)))
}

// resolveDefinitionPath returns the document that Oozie reads for an application path, which may be a directory.
func resolveDefinitionPath(kind oozie.JobType, appPath string) string {
	switch {
	case path.Ext(appPath) == ".xml":
		return appPath
	case kind == oozie.CoordinatorJob:
		return path.Join(appPath, "coordinator.xml")
	case kind == oozie.BundleJob:
		return path.Join(appPath, "bundle.xml")
	}
	return path.Join(appPath, "workflow.xml")
}
