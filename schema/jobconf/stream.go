package jobconf

import (
	"io"
	"path"
	"strings"
)

const (
	// streamChunkBytes is the least that RedactStream reads for one scan.
	streamChunkBytes = 1 << 20
	// streamOverlapBytes is the context that a scan has on either side of the text that it writes.
	streamOverlapBytes = 64 << 10
	// binaryPrefixBytes is the length of the prefix in which a NUL byte marks a file as binary, as in Git.
	binaryPrefixBytes = 8000
)

// RedactStream copies the data file name from src to dst without its secrets. Its memory use depends on the length
// of the longest secret, and not on that of the file. In a binary file it replaces only the values that were added
// to r, because compressed data contains assignments such as "pw=" by chance.
func (r *Redactor) RedactStream(dst io.Writer, name string, src io.Reader) error {
	// In a data file, "password<TAB>3" is a record and not an assignment.
	textSyntax := messageSyntax
	if strings.EqualFold(path.Ext(name), ".properties") {
		textSyntax = configSyntax
	}
	// The bytes of window before start have been written.
	window, start, isBinary := "", 0, false
	for isFirst := true; ; isFirst = false {
		limit := max(streamChunkBytes, len(window))
		chunk, err := io.ReadAll(io.LimitReader(src, int64(limit)))
		if err != nil {
			return err
		}
		window += string(chunk)
		isBinary = isBinary || isFirst && strings.Contains(window[:min(len(window), binaryPrefixBytes)], "\x00")
		var assigned []span
		if !isBinary {
			assigned = r.findAssignedSecrets(decodeLayers(window), textSyntax)
		}
		scanned, end, isLast := r.completeScan(window, assigned), len(window), len(chunk) < limit
		if !isLast {
			// A secret that crosses the end is left whole for the next scan.
			end -= streamOverlapBytes
			if i := searchSpans(scanned.secrets, end); i < len(scanned.secrets) {
				end = max(start, min(end, scanned.secrets[i].start))
			}
		}
		if _, err := io.WriteString(dst, scanned.Slice(start, end)); err != nil || isLast {
			return err
		}
		start = min(end, streamOverlapBytes)
		window = window[end-start:]
	}
}
