package deploy

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"sync"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// verifiedContent is content whose last read fails unless its digest is that of file.
type verifiedContent struct {
	content release.Content
	file    release.File
	// progress, if set, receives the size of each read, and a negative delta when the content is opened again.
	progress      func(delta int64)
	reportedBytes int64
}

func (scanner *verifiedContent) Open() (io.ReadCloser, error) {
	if scanner.content == nil {
		return nil, fmt.Errorf("the plan does not contain the content of %s", scanner.file.Path)
	}
	stream, err := scanner.content.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", scanner.file.Source, err)
	}
	scanner.reportProgress(-scanner.reportedBytes)
	return &verifyingReader{ReadCloser: stream, source: scanner, hash: sha256.New()}, nil
}

func (scanner *verifiedContent) reportProgress(delta int64) {
	scanner.reportedBytes += delta
	if scanner.progress != nil && delta != 0 {
		scanner.progress(delta)
	}
}

type verifyingReader struct {
	io.ReadCloser
	source    *verifiedContent
	hash      hash.Hash
	bytesRead int64
}

func (scanner *verifyingReader) Read(p []byte) (int, error) {
	n, err := scanner.ReadCloser.Read(p)
	scanner.hash.Write(p[:n])
	scanner.bytesRead += int64(n)
	scanner.source.reportProgress(int64(n))
	file := scanner.source.file
	if scanner.bytesRead > file.Size ||
		(scanner.bytesRead == file.Size || err == io.EOF) &&
			hex.EncodeToString(scanner.hash.Sum(nil)) != string(file.Digest) {
		return 0, fmt.Errorf("%q has changed since the plan was made; plan again", file.Source)
	}
	return n, err
}

// getVerifiedContent returns the verified content of one of the plan's files.
func (p *Plan) getVerifiedContent(file release.File) *verifiedContent {
	return &verifiedContent{content: p.content[file.Digest], file: file}
}

// A pack contains the definitions, properties and small classic-layout files that were
// new in one release, as gzipped JSON. It costs one upload, and lets a rollback
// restore such a file even after it was overwritten manually.
type pack map[release.Digest][]byte

// maxPackedSize is the size limit for a classic-layout file in a pack. A larger one is copied when it is replaced.
const maxPackedSize = 64 << 10

func isPackable(file release.File) bool {
	return file.Role != release.RoleContent && (file.Role != release.RoleCompanion || file.Size <= maxPackedSize)
}

// compressors are reused, because each one allocates about a megabyte.
var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return compressor
}}

func (k pack) encode() ([]byte, error) {
	var data bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&data)
	err := errors.Join(json.NewEncoder(compressor).Encode(k), compressor.Close())
	return data.Bytes(), err
}

func readPack(ctx context.Context, s store.Store, digest release.Digest) (pack, error) {
	data, err := store.ReadFile(ctx, s, SavedFile(digest))
	if err != nil {
		return nil, err
	}
	if release.Sum(data) != digest {
		return nil, fmt.Errorf("%s on the target is corrupt: its digest does not match its name", SavedFile(digest))
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var k pack
	return k, json.NewDecoder(decompressor).Decode(&k)
}

// listUploads lists the files whose bytes apply needs.
func (p *Plan) listUploads() []release.File {
	var files []release.File
	for _, step := range p.Steps {
		if step.Op == OpWrite {
			files = append(files, step.File)
		}
	}
	for _, ownedFile := range p.Unpacked {
		files = append(files, ownedFile.File)
	}
	return files
}

// findContent sets the content of a plan for the release origin to the copies that the root has kept.
func (s *Deployer) findContent(ctx context.Context, plan *Plan, origin *Manifest, current *state) error {
	for name, found := range current.observed {
		plan.content[found.Digest] = store.Content(ctx, s.Store, name)
	}
	packs := map[release.Digest]pack{}
	for _, file := range plan.listUploads() {
		var err error
		packDigest, packed := origin.Packs[file.Digest]
		switch {
		case packed:
			if packs[packDigest] == nil {
				packs[packDigest], err = readPack(ctx, s.Store, packDigest)
			}
			plan.content[file.Digest] = release.Bytes(packs[packDigest][file.Digest])
		case plan.content[file.Digest] == nil:
			_, err = s.Store.Stat(ctx, SavedFile(file.Digest))
			plan.content[file.Digest] = store.Content(ctx, s.Store, SavedFile(file.Digest))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the root no longer has %s (%s) in that version, "+
				"since it was changed or deleted manually; apply it from its source", file.Source, file.Path)
		} else if err != nil {
			return err
		}
	}
	return nil
}
