// Package schema contains declarative data: the language's blocks and settings, and
// Oozie's versions, limits and expression functions. Decoding, checking and the
// reference manual all read it.
package schema

import "fmt"

// Version is a release line of Oozie. Later ones compare greater, and the zero
// value is less than all.
type Version int

// The release lines that Howdah compiles for.
const (
	Oozie43 Version = 43
	Oozie51 Version = 51
	Oozie52 Version = 52
)

// Versions maps the values of oozie_version to release lines.
var Versions = map[string]Version{"4.3": Oozie43, "5.1": Oozie51, "5.2": Oozie52}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v/10, v%10) }
