package release

import (
	"path"
	"strings"
)

// SplitURI returns the scheme, authority and cleaned absolute path of a Hadoop URI or of an absolute path.
// Like Hadoop, it does no percent-decoding.
func SplitURI(uri string) (scheme, authority, absolutePath string) {
	if prefix, rest, found := strings.Cut(uri, "://"); found && !strings.Contains(prefix, "/") {
		scheme, uri = prefix, rest
	}
	authority, absolutePath, _ = strings.Cut(uri, "/")
	return scheme, authority, path.Clean("/" + absolutePath)
}
