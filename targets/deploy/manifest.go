package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Manifest is the content of a root at one release.
type Manifest struct {
	cluster.Version
	// Number counts the releases of the root. It is 0 if nothing was ever deployed.
	Number  int              `json:"number"`
	Release *release.Release `json:"release"`
	Trash   []Trashed        `json:"trash,omitempty"`
	// Withheld lists the unshared applications that this user may not read, which are therefore not in Release.
	Withheld []release.Address `json:"withheld,omitempty"`
	// Stamps maps each path to the store's stamp of the file at a time when it had its digest.
	Stamps map[string]string `json:"stamps,omitempty"`
	// Packs maps the digest of a file to that of the pack that contains it.
	Packs map[release.Digest]release.Digest `json:"packs,omitempty"`
	// Backups are the manual edits and foreign files that this release replaced.
	Backups []OwnedFile `json:"rescued,omitempty"`
	// Abandoned is what an interrupted apply uploaded and this release does not use.
	Abandoned []OwnedFile `json:"abandoned,omitempty"`
}

// Trashed is a removed application.
type Trashed struct {
	Application *release.Application `json:"application"`
	// Release is the one that removed it.
	Release int       `json:"release"`
	Time    time.Time `json:"time"`
	Author  string    `json:"who"`
}

// OwnedFile is one version of a file, with the application that it belongs to.
type OwnedFile struct {
	Address release.Address `json:"address"`
	release.File
}

// ReadManifest returns the current release of a root.
func ReadManifest(ctx context.Context, s store.Store) (*Manifest, error) {
	number, err := readCurrentNumber(ctx, s)
	if err != nil {
		return nil, err
	}
	if number == 0 {
		return &Manifest{Release: &release.Release{}}, nil
	}
	manifest, err := readManifest(ctx, s, number)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the manifest of the current release is missing: %s", err.Error())
	}
	return manifest, err
}

func readCurrentNumber(ctx context.Context, s store.Store) (int, error) {
	var head Record
	err := readDocument(ctx, s, headFile, &head)
	if errors.Is(err, cluster.ErrCorrupt) {
		return 0, fmt.Errorf("%w; replace it with the highest-numbered file in %s", err, historyDir)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return head.Number, err
	}
	// An interrupted first apply leaves one record without a head; more mean that the head was lost.
	recorded, err := listReleaseNumbers(ctx, s, historyDir)
	if last := len(recorded) - 1; last > 0 {
		return 0, fmt.Errorf("%s is missing from the root; copy %s to that name", headFile, recordFile(recorded[last]))
	}
	return 0, err
}

// readManifest returns the whole manifest if this user may read it, and otherwise its public part.
func readManifest(ctx context.Context, s store.Store, number int) (*Manifest, error) {
	name, manifest := manifestFile(number), &Manifest{}
	if err := readDocument(ctx, s, name, manifest); err != nil {
		return nil, err
	}
	if len(manifest.Withheld) > 0 {
		whole := &Manifest{}
		if err := readDocument(ctx, s, privateManifestFile(number), whole); err == nil {
			name, manifest = privateManifestFile(number), whole
		} else if !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
	}
	if err := manifest.check(); err != nil {
		return nil, fmt.Errorf("%s on the target is corrupt: %w", name, err)
	}
	return manifest, nil
}

// checkReadable rejects a manifest with withheld applications, since a plan made on it would drop them.
func (m *Manifest) checkReadable() error {
	if len(m.Withheld) == 0 {
		return nil
	}
	return fmt.Errorf("release %d contains unshared applications that this user cannot read (%s); "+
		"run as the user who deployed them", m.Number, cluster.FormatTruncatedList(m.Withheld))
}

func (m *Manifest) check() error {
	if m.Release == nil || slices.Contains(m.listApplications(), nil) {
		return errors.New("an application is missing")
	}
	for _, ownedFile := range slices.Concat(m.listOwnedFiles(), m.Backups, m.Abandoned) {
		if err := checkFile(ownedFile.Path, ownedFile.Digest); err != nil {
			return err
		}
	}
	for _, pack := range m.Packs {
		if err := checkDigest(pack); err != nil {
			return err
		}
	}
	return nil
}

// listApplications lists those that are deployed and those in the trash.
func (m *Manifest) listApplications() []*release.Application {
	all := slices.Clone(m.Release.Applications)
	for _, trashed := range m.Trash {
		all = append(all, trashed.Application)
	}
	return all
}

func (m *Manifest) listOwnedFiles() []OwnedFile {
	var ownedFiles []OwnedFile
	for _, application := range m.listApplications() {
		for _, file := range application.Files {
			ownedFiles = append(ownedFiles, OwnedFile{application.Address, file})
		}
	}
	return ownedFiles
}

// getPermanentPath returns the path at which file's content remains after its own path is overwritten.
func (m *Manifest) getPermanentPath(file release.File) string {
	if file.Role == release.RoleContent {
		return file.Path
	}
	if pack, packed := m.Packs[file.Digest]; packed {
		return SavedFile(pack)
	}
	return SavedFile(file.Digest)
}

// listRetainedFiles lists, by path, the files to retain for a rollback to the release, for its trash and for its backups.
func (m *Manifest) listRetainedFiles() map[string][]OwnedFile {
	kept := map[string][]OwnedFile{}
	for _, ownedFile := range slices.Concat(m.listOwnedFiles(), m.Abandoned) {
		name := m.getPermanentPath(ownedFile.File)
		kept[name] = append(kept[name], ownedFile)
	}
	for _, ownedFile := range m.Backups {
		name := SavedFile(ownedFile.Digest)
		kept[name] = append(kept[name], ownedFile)
	}
	return kept
}

// isConfidential reports whether the description of application reveals anything unshared.
func isConfidential(application *release.Application) bool {
	return !application.Shared ||
		slices.ContainsFunc(application.Files, func(file release.File) bool { return file.Private }) ||
		application.Job != nil && slices.ContainsFunc(application.Job.Coordinators, func(c release.Coordinator) bool {
			return c.Private
		})
}

// extractPublicPart returns the part of the manifest that everyone may read, or nil if that is all of it.
func (m *Manifest) extractPublicPart() *Manifest {
	part := &Manifest{Version: m.Version, Number: m.Number, Release: &release.Release{Project: m.Release.Project}}
	for _, application := range m.listApplications() {
		if isConfidential(application) {
			part.Withheld = append(part.Withheld, application.Address)
		}
	}
	if len(part.Withheld) == 0 {
		return nil
	}
	part.Release.Applications = slices.DeleteFunc(slices.Clone(m.Release.Applications), isConfidential)
	part.Trash = slices.DeleteFunc(slices.Clone(m.Trash), func(t Trashed) bool { return isConfidential(t.Application) })
	return part
}

// journal is the intent of an apply, written before its first change. It includes
// the journal of any earlier apply that did not finish.
type journal struct {
	cluster.Version
	// Base is the release that the apply started from. The journal is obsolete once the head has moved.
	Base    int    `json:"base"`
	Project string `json:"project"`
	Author  string `json:"who"`
	// Plan is the fingerprint of the plan being applied.
	Plan      release.Digest    `json:"plan"`
	Addresses []release.Address `json:"addresses"`
	Writes    []OwnedFile       `json:"writes,omitempty"`
	Removals  []string          `json:"removals,omitempty"`
	Backups   []OwnedFile       `json:"rescued,omitempty"`
	// Packs has an entry for each application in each pack, with the pack's digest.
	Packs      []OwnedFile `json:"packs,omitempty"`
	RollbackTo int         `json:"rollback_to,omitempty"`
}

// readJournal returns the journal of an unfinished apply on a release, or an empty one.
func readJournal(ctx context.Context, s store.Store, base int) (*journal, error) {
	j := &journal{}
	if err := readDocument(ctx, s, journalFile, j); store.IgnoreMissing(err) != nil {
		return nil, err
	}
	if j.Base != base {
		return &journal{}, nil
	}
	if err := j.asManifest().check(); err != nil {
		return nil, fmt.Errorf("%s on the target is corrupt: %w", journalFile, err)
	}
	return j, nil
}

func (j *journal) isPending() bool { return j.Plan != "" }

// asManifest returns the files of an unfinished apply as a manifest, so that they are retained like a release's.
func (j *journal) asManifest() *Manifest {
	return &Manifest{Release: &release.Release{}, Abandoned: slices.Concat(j.Writes, j.Packs), Backups: j.Backups}
}
