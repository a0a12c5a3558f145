package deploy

import (
	"bytes"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store"
)

// maxTextSize is that of the largest file that a plan shows as a diff.
const maxTextSize = 1 << 20

var binaryExtensions = newSet([]string{".jar", ".zip", ".gz", ".tgz", ".tar", ".so", ".war", ".egg", ".whl", ".class"})

func (scanner *FileVersion) mayBeText() bool {
	return scanner != nil && scanner.Size <= maxTextSize && !binaryExtensions[path.Ext(scanner.Path)]
}

func (scanner *FileVersion) asText(data []byte) (string, bool) {
	return string(data), release.Sum(data) == scanner.Digest && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// Text returns one side of a file change with its secrets redacted, unless it is binary, large or unavailable.
// Both sides of a changed file are available, and so is a file that the plan uploads.
func (p *Plan) Text(version *FileVersion) (string, bool) {
	if !version.mayBeText() {
		return "", false
	}
	if text, loaded := p.Texts[version.Digest]; loaded {
		return text, true
	}
	text, isText := p.readUploadText(version)
	if !isText {
		return "", false
	}
	return new(jobconf.Redactor).RedactFiles(jobconf.File{Name: version.Path, Text: text})[0], true
}

func (p *Plan) readUploadText(version *FileVersion) (string, bool) {
	if !version.mayBeText() {
		return "", false
	}
	data, err := release.ReadContent(p.content[version.Digest])
	if err != nil {
		return "", false
	}
	return version.asText(data)
}

// readFileFunc reads a file by its path under the root.
type readFileFunc func(ctx context.Context, name string) ([]byte, error)

// loadTexts fills Texts and RunSources, redacted. secrets may be nil. readOld reads a file of base, the release before
// the plan.
func (p *Plan) loadTexts(
	ctx context.Context, base *release.Release, secrets schedule.Secrets, readOld readFileFunc,
) error {
	p.Texts = map[release.Digest]string{}
	old := map[release.Digest]*FileVersion{}
	for _, change := range p.Changes {
		for _, file := range change.Files {
			if file.Action != Modify || file.Old.Digest == file.New.Digest || !file.Old.mayBeText() {
				continue
			}
			if text, isText := p.readUploadText(file.New); isText {
				p.Texts[file.New.Digest], old[file.Old.Digest] = text, file.Old
			}
		}
	}
	err := p.loadOldTexts(ctx, old, readOld)
	if err == nil {
		p.RunSources = p.newRunSources(base)
		err = p.loadRunTexts(ctx, readOld)
	}
	p.redact(secrets)
	return err
}

// loadOldTexts adds the files of versions to Texts. One that is missing or edited is omitted.
func (p *Plan) loadOldTexts(ctx context.Context, versions map[release.Digest]*FileVersion, readOld readFileFunc) error {
	var mu sync.Mutex
	return runParallel(ctx, slices.Collect(maps.Values(versions)), func(ctx context.Context, version *FileVersion) error {
		data, err := readOld(ctx, version.Path)
		if text, isText := version.asText(data); err == nil && isText {
			mu.Lock()
			defer mu.Unlock()
			p.Texts[version.Digest] = text
		}
		return store.IgnoreMissing(err)
	})
}

// redact removes secrets from all that the plan shows. Equal secrets get equal markers, so a changed one shows in a diff.
func (p *Plan) redact(secrets schedule.Secrets) {
	redactor := jobconf.Redactor{Numbered: true}
	redactor.AddKeys(p.Release.SensitiveKeys()...)
	redactor.AddValues(secrets.Values(p.Release)...)
	if p.observedState != nil {
		redactor.AddKeys(p.observedState.manifest.Release.SensitiveKeys()...)
	}
	// versions are in the order of the changes, so that the markers are the same on every run.
	var versions []*FileVersion
	var files []jobconf.File
	listed := map[release.Digest]bool{}
	addVersions := func(candidates ...*FileVersion) {
		for _, version := range candidates {
			if version != nil && !listed[version.Digest] && p.Texts[version.Digest] != "" {
				listed[version.Digest], versions = true, append(versions, version)
				files = append(files, jobconf.File{Name: version.Path, Text: p.Texts[version.Digest]})
			}
		}
	}
	for _, change := range p.Changes {
		for _, file := range change.Files {
			addVersions(file.Old, file.New)
		}
	}
	addVersions(p.RunSources.listVersions()...)
	for i, text := range redactor.RedactFiles(files...) {
		p.Texts[versions[i].Digest] = text
	}
	for _, change := range p.Changes {
		for i, setting := range change.Settings {
			change.Settings[i].Old, change.Settings[i].New = redactor.Redact(setting.Old), redactor.Redact(setting.New)
		}
	}
	for i, notice := range p.Notices {
		if notice.Code == NoticeMissingPath {
			p.Notices[i].Text = redactor.Redact(notice.Text)
		}
	}
	p.RunSources.redactProperties(&redactor)
}

// readTextFile reads a text file of the root. One that has grown past maxTextSize is truncated, and so fails its digest.
func (s *Deployer) readTextFile(ctx context.Context, name string) (data []byte, err error) {
	err = store.Read(ctx, s.Store, name, func(r io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(r, maxTextSize+1))
		return err
	})
	return data, err
}
