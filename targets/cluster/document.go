package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/howdah-hcl/howdah/targets/store"
)

// ErrCorrupt is wrapped by the error for a stored document that cannot be decoded.
var ErrCorrupt = errors.New("is corrupt")

// Document is a JSON document that states the version of its format.
type Document interface{ FormatVersion() int }

// Version is the header that a Document embeds.
type Version struct {
	Format int `json:"format"`
}

// FormatVersion implements Document.
func (v Version) FormatVersion() int { return v.Format }

// DecodeDocument decodes data, which errors refer to as name. A format above maxFormat is reported as such, even if
// the data does not fit document's type.
func DecodeDocument(data []byte, name string, maxFormat int, document Document) error {
	err := json.Unmarshal(data, document)
	switch format := document.FormatVersion(); {
	case format > maxFormat:
		return fmt.Errorf("%s has format %d, and this version supports formats up to %d; upgrade Howdah",
			name, format, maxFormat)
	case err != nil:
		return fmt.Errorf("%s %w: %w", name, ErrCorrupt, err)
	case format < 1:
		return fmt.Errorf("%s %w: it has no format version", name, ErrCorrupt)
	}
	return nil
}

// ReadDocument is DecodeDocument for the file name in root.
func ReadDocument(ctx context.Context, root store.Store, name string, maxFormat int, document Document) error {
	data, err := store.ReadFile(ctx, root, name)
	if err != nil {
		return err
	}
	return DecodeDocument(data, name+" on the target", maxFormat, document)
}

// EncodeDocument returns the bytes to store for document. Digests of them are stored too, so it must keep using
// version 1 of encoding/json.
func EncodeDocument(document Document) ([]byte, error) { return json.Marshal(document) }
