package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// stagedFile is an upload to the staging directory, where nothing reads it.
type stagedFile struct {
	content           *verifiedContent
	name, destination string
	stamp             string
}

func newStagedFile(content *verifiedContent, destination string) *stagedFile {
	return &stagedFile{content: content, name: store.StagingName(), destination: destination}
}

// stageUploads uploads every file that the apply will write. It returns those that
// belong in the saved directory: new packs, and copies of what will be overwritten.
func (a *applier) stageUploads(ctx context.Context) (copies []*stagedFile, err error) {
	copies, err = a.stagePacks()
	if err != nil {
		return nil, err
	}
	var uploads []*stagedFile
	copied := map[release.Digest]bool{}
	for _, step := range a.steps {
		if step.Op == OpWrite {
			step.staged = newStagedFile(a.plan.getVerifiedContent(step.File), step.Path)
			uploads = append(uploads, step.staged)
		}
		// A removed file is renamed, unless it may belong to another user, whose file cannot be made private.
		if (step.Op == OpWrite || step.NeedsBackup) && a.needsPermanentCopy(step.Step) && !copied[step.Observed.Digest] {
			copied[step.Observed.Digest] = true
			old := step.describeObservedFile().File
			// A manual edit or a foreign file may contain a secret, and its copy outlives its directory's permissions.
			old.Private = old.Private || step.NeedsBackup
			old.Source = old.Path + " on the target"
			copies = append(copies, newStagedFile(&verifiedContent{content: store.Content(ctx, a.Store, old.Path),
				file: old}, SavedFile(old.Digest)))
		}
	}
	uploads = append(uploads, copies...)
	// The largest uploads start first, so that the small ones overlap with them.
	slices.SortStableFunc(uploads, func(x, y *stagedFile) int {
		return cmp.Compare(y.content.file.Size, x.content.file.Size)
	})
	var total int64
	for _, upload := range uploads {
		total += upload.content.file.Size
	}
	if err := a.Store.MakeDir(ctx, store.StagingDir); err != nil {
		return nil, err
	}
	progress := a.newProgressTracker("Uploading", len(uploads), total)
	if err := runParallel(ctx, uploads, func(ctx context.Context, upload *stagedFile) error {
		file := upload.content.file
		upload.content.progress = func(delta int64) { progress.add(0, delta) }
		info, err := a.Store.Create(ctx, upload.name, store.Upload{
			Content: upload.content, Size: file.Size, Private: file.Private,
		})
		upload.stamp = info.Stamp
		if err == nil {
			progress.add(1, 0)
		}
		return err
	}); err != nil {
		return nil, err
	}
	for _, step := range a.steps {
		if step.staged != nil {
			a.next.setStamp(step.Path, step.staged.stamp)
		}
	}
	return copies, nil
}

// stagePacks makes one pack of the new shared texts and one of the unshared.
func (a *applier) stagePacks() ([]*stagedFile, error) {
	var staged []*stagedFile
	for _, private := range []bool{false, true} {
		texts, members := pack{}, map[release.Address]OwnedFile{}
		for _, file := range a.plan.Unpacked {
			if file.Private != private {
				continue
			}
			data, err := release.ReadContent(a.plan.getVerifiedContent(file.File))
			if err != nil {
				return nil, err
			}
			texts[file.Digest], members[file.Address] = data, file
		}
		if len(texts) == 0 {
			continue
		}
		data, err := texts.encode()
		if err != nil {
			return nil, err
		}
		file := release.File{Digest: release.Sum(data), Size: int64(len(data)), Private: private}
		for digest := range texts {
			a.next.Packs[digest] = file.Digest
		}
		for _, address := range slices.Sorted(maps.Keys(members)) {
			ownedFile := members[address]
			ownedFile.Digest, ownedFile.Size = file.Digest, file.Size
			a.packs = append(a.packs, ownedFile)
		}
		staged = append(staged, newStagedFile(&verifiedContent{content: release.Bytes(data), file: file},
			SavedFile(file.Digest)))
	}
	return staged, nil
}

// progressTracker reports the progress of one phase from many goroutines.
type progressTracker struct {
	mu     sync.Mutex
	event  Event
	report func(Event)
}

func (s *Deployer) newProgressTracker(phase string, files int, bytes int64) *progressTracker {
	return &progressTracker{event: Event{Text: phase, TotalFiles: files, TotalBytes: bytes}, report: s.Progress}
}

func (m *progressTracker) add(files int, bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.event.Files += files
	m.event.Bytes += bytes
	m.report(m.event)
}
