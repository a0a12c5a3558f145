package deploy

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

func (m *Manifest) setStamp(name, stamp string) {
	if stamp != "" {
		m.Stamps[name] = stamp
	}
}

// buildNextManifest returns the plan's release with the trash, packs and stamps that carry over from the last one.
func (a *applier) buildNextManifest() *Manifest {
	desired, last := a.plan.Release, a.manifest
	next := &Manifest{
		Version: currentVersion, Number: last.Number + 1,
		Release: &release.Release{Project: desired.Project, Applications: desired.Applications},
		Stamps:  map[string]string{}, Packs: map[release.Digest]release.Digest{},
	}
	for _, trashed := range last.Trash {
		if desired.Application(trashed.Application.Address) == nil {
			next.Trash = append(next.Trash, trashed)
		}
	}
	for _, change := range a.plan.Changes {
		if application := last.Release.Application(change.Address); change.Action == Destroy && application != nil {
			next.Trash = append(next.Trash, Trashed{application, next.Number, a.now(), a.Author})
		}
	}
	slices.SortFunc(next.Trash, func(x, y Trashed) int {
		return cmp.Compare(x.Application.Address, y.Application.Address)
	})
	next.inheritPacks(last)
	deployed := indexFiles(last.Release)
	for name, file := range indexFiles(desired) {
		if deployed[name].Digest == file.Digest {
			next.setStamp(name, last.Stamps[name])
		}
		next.setStamp(name, a.plan.Stamps[name])
	}
	return next
}

func (m *Manifest) inheritPacks(last *Manifest) {
	for _, ownedFile := range m.listOwnedFiles() {
		if pack, packed := last.Packs[ownedFile.Digest]; packed {
			m.Packs[ownedFile.Digest] = pack
		}
	}
}

func (s *Deployer) now() time.Time { return s.Now().UTC().Truncate(time.Second) }

func (a *applier) commitRelease(ctx context.Context) (*Record, error) {
	desired := indexFiles(a.plan.Release)
	for _, write := range a.journal.Writes {
		if desired[write.Path].Digest != write.Digest {
			a.next.Abandoned = append(a.next.Abandoned, write)
		}
	}
	a.next.Abandoned = append(a.next.Abandoned, a.journal.Packs[:len(a.journal.Packs)-len(a.packs)]...)
	seen := map[[2]string]bool{}
	for _, ownedFile := range a.journal.Backups {
		if key := [2]string{ownedFile.Path, string(ownedFile.Digest)}; !seen[key] {
			seen[key], a.next.Backups = true, append(a.next.Backups, ownedFile)
		}
	}
	record := newRecord(a.plan, a.next)
	if err := a.publishRelease(ctx, a.next, record); err != nil {
		return nil, err
	}
	// The head has moved, so the journal is obsolete even if it cannot be removed.
	_ = a.Store.Remove(ctx, journalFile)
	return record, nil
}

// publishRelease writes a release's documents, and then makes it the current one.
func (s *Deployer) publishRelease(ctx context.Context, manifest *Manifest, record *Record) error {
	record.Version, record.Number, record.Time, record.Author = currentVersion, manifest.Number, s.now(), s.Author
	documents := []storedDocument{
		{manifestFile(manifest.Number), manifest, false}, {recordFile(manifest.Number), record, false},
	}
	if public := manifest.extractPublicPart(); public != nil {
		documents[0].value = public
		documents = append(documents, storedDocument{privateManifestFile(manifest.Number), manifest, true})
	}
	return s.writeDocuments(ctx, append(documents, storedDocument{headFile, record, false})...)
}

type storedDocument struct {
	name    string
	value   cluster.Document
	private bool
}

// writeDocuments uploads documents concurrently, and makes the last one visible after all the others.
func (s *Deployer) writeDocuments(ctx context.Context, documents ...storedDocument) error {
	if err := s.Store.MakeDir(ctx, store.StagingDir); err != nil {
		return err
	}
	last, lastStaged := documents[len(documents)-1].name, store.StagingName()
	if err := runParallel(ctx, documents, func(ctx context.Context, d storedDocument) error {
		data, err := cluster.EncodeDocument(d.value)
		if err != nil {
			return err
		}
		if d.name != last {
			return store.WriteFile(ctx, s.Store, d.name, data, d.private)
		}
		_, err = s.Store.Create(ctx, lastStaged, store.BytesUpload(data, d.private))
		return err
	}); err != nil {
		return err
	}
	return s.Store.Rename(ctx, lastStaged, last)
}

func hasPrivateDefinition(application *release.Application) bool {
	return slices.ContainsFunc(application.Files, func(file release.File) bool {
		return file.Role == release.RoleDefinition && file.Private
	})
}

// restrictUnsharedFiles makes private the files that earlier releases have left of the applications that the plan
// makes unshared.
func (a *applier) restrictUnsharedFiles(ctx context.Context) error {
	becomesPrivate := map[release.Address]bool{}
	for _, change := range a.plan.Changes {
		now := a.plan.Release.Application(change.Address)
		previous := a.manifest.Release.Application(cmp.Or(change.MovedFrom, change.Address))
		if now != nil && hasPrivateDefinition(now) &&
			(previous == nil || !hasPrivateDefinition(previous) || previous.Shared && !now.Shared) {
			becomesPrivate[change.Address], becomesPrivate[cmp.Or(change.MovedFrom, change.Address)] = true, true
		}
	}
	if len(becomesPrivate) == 0 {
		return nil
	}
	manifests, err := a.readManifests(ctx, a.manifest.Number)
	if err != nil {
		return err
	}
	// Content that a shared application also has, or had, must stay readable.
	open, toRestrict, sharedContent := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for name, file := range indexFiles(a.plan.Release) {
		sharedContent[name] = !file.Private
	}
	for _, manifest := range append(manifests, a.next, a.journal.asManifest()) {
		for name, ownedFiles := range manifest.listRetainedFiles() {
			for _, ownedFile := range ownedFiles {
				// A shared caller keeps its own jars and scripts readable.
				if becomesPrivate[ownedFile.Address] && !sharedContent[name] {
					toRestrict[name] = toRestrict[name] || !ownedFile.Private
				} else if !ownedFile.Private && path.Dir(name) != savedDir {
					open[name] = true
				}
			}
		}
	}
	for _, manifest := range manifests {
		toRestrict[manifestFile(manifest.Number)] = slices.ContainsFunc(manifest.listApplications(),
			func(application *release.Application) bool {
				return !isConfidential(application) &&
					(becomesPrivate[application.Address] ||
						slices.ContainsFunc(application.Uses, func(used release.Address) bool {
							return becomesPrivate[used]
						}))
			})
	}
	maps.DeleteFunc(toRestrict, func(name string, needsChmod bool) bool { return !needsChmod || open[name] })
	return runParallel(ctx, slices.Collect(maps.Keys(toRestrict)), func(ctx context.Context, name string) error {
		return store.IgnoreMissing(a.Store.SetPrivate(ctx, name, true))
	})
}

// readManifests reads the manifests that the root still has, up to release upTo, oldest first.
func (s *Deployer) readManifests(ctx context.Context, upTo int) ([]*Manifest, error) {
	kept, err := listReleaseNumbers(ctx, s.Store, releasesDir)
	if err != nil {
		return nil, err
	}
	var all []*Manifest
	for _, number := range kept {
		if number <= upTo {
			all = append(all, &Manifest{Number: number})
		}
	}
	return all, runParallel(ctx, all, func(ctx context.Context, slot *Manifest) error {
		manifest, err := readManifest(ctx, s.Store, slot.Number)
		if err != nil {
			return err
		}
		*slot = *manifest
		return manifest.checkReadable()
	})
}
