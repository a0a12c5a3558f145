package deploy

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

// A saved plan is a zip archive of the plan as JSON and of all that it uploads, by digest.
const (
	planEntry     = "plan.json"
	contentPrefix = "content/"
)

// Save writes the plan to a file that only its owner can read, since it may contain unshared files.
func (p *Plan) Save(name string) error {
	if !isReplaceable(name) {
		return fmt.Errorf("cannot save the plan as %s: the file exists and is not a saved plan; choose another name",
			name)
	}
	if err := cluster.WriteFileAtomically(name, 0o600, p.writeArchive); err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// isReplaceable reports whether name does not exist, is an empty file such as mktemp creates, or is a saved plan.
func isReplaceable(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return true
	}
	if !info.Mode().IsRegular() {
		return false
	}
	archive, err := zip.OpenReader(name)
	if err != nil {
		return false
	}
	defer archive.Close()
	return len(archive.File) > 0 && archive.File[0].Name == planEntry
}

func (p *Plan) writeArchive(f io.Writer) error {
	archive := zip.NewWriter(f)
	entry, err := archive.Create(planEntry)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(entry).Encode(p); err != nil {
		return err
	}
	written := map[release.Digest]bool{}
	for _, file := range p.listUploads() {
		if written[file.Digest] {
			continue
		}
		written[file.Digest] = true
		// Jars, which are most of the bytes, are compressed already.
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: contentPrefix + string(file.Digest), Method: zip.Store})
		if err != nil {
			return err
		}
		stream, err := p.getVerifiedContent(file).Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(entry, stream)
		if err := errors.Join(err, stream.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// SavedPlan is a plan whose content is read from its file, until Close.
type SavedPlan struct {
	*Plan
	io.Closer
}

// OpenPlan opens a file that Save wrote.
func OpenPlan(name string) (*SavedPlan, error) {
	archive, err := zip.OpenReader(name)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fmt.Errorf("cannot read the saved plan: %w", err)
	} else if err != nil {
		return nil, newInvalidPlanError(name)
	}
	plan, err := readArchive(&archive.Reader, name)
	if err != nil {
		_ = archive.Close()
		return nil, err
	}
	return &SavedPlan{plan, archive}, nil
}

func newInvalidPlanError(name string) error {
	return fmt.Errorf("%s is not a complete saved plan; `howdah plan --out FILE` writes one", name)
}

func readArchive(archive *zip.Reader, name string) (*Plan, error) {
	data, err := fs.ReadFile(archive, planEntry)
	if err != nil {
		return nil, newInvalidPlanError(name)
	}
	plan := &Plan{content: map[release.Digest]release.Content{}}
	if err := cluster.DecodeDocument(data, name, Format, plan); err != nil {
		return nil, err
	}
	for _, entry := range archive.File {
		if digest, found := strings.CutPrefix(entry.Name, contentPrefix); found {
			plan.content[release.Digest(digest)] = entry
		}
	}
	if err := plan.check(); err != nil {
		return nil, fmt.Errorf("%s is corrupt: %w", name, err)
	}
	plan.redact(nil) // Earlier versions saved the texts with their secrets.
	return plan, nil
}

func (p *Plan) check() error {
	if p.Target == nil || p.Jobs == nil {
		return errors.New("it has no target")
	}
	if err := (&Manifest{Release: p.Release}).check(); err != nil {
		return err
	}
	for _, step := range p.Steps {
		if !slices.Contains([]Op{OpWrite, OpRemove, OpChmod, OpKeep}, step.Op) {
			return fmt.Errorf("%q is not a kind of step", step.Op)
		}
		if err := checkFile(step.Path, step.Digest); err != nil {
			return err
		}
		if step.Observed != nil {
			if err := checkDigest(step.Observed.Digest); err != nil {
				return err
			}
		}
	}
	for _, file := range p.listUploads() {
		if p.content[file.Digest] == nil {
			return fmt.Errorf("the content of %s is missing", file.Path)
		}
	}
	for _, change := range p.Changes {
		for _, file := range change.Files {
			if file.Action != Add && file.Old == nil || file.Action != Destroy && file.New == nil {
				return fmt.Errorf("a version of %s is missing", file.Source)
			}
		}
	}
	return nil
}
