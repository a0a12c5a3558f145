package timetable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/el"
)

// FileSystem contains the files and the HCatalog partitions that exist while a run checks its inputs.
type FileSystem interface {
	Exists(uri string) bool
	// ListPaths returns all files and directories. A partition is listed by its hcat:// URI.
	ListPaths() []string
}

// search is a call of coord:latest, coord:future or their range forms, which count only the instances that exist.
type search struct {
	isFuture bool
	// start and end are the offsets of the first and the last instance, inclusive.
	start, end int
	// limit is the number of instances after the current one that coord:future checks.
	limit int
}

// isSearch reports whether the call selects among the instances that exist.
func (c *instanceCall) isSearch() bool {
	return strings.HasPrefix(c.name, "latest") || strings.HasPrefix(c.name, "future")
}

// newSearch returns the search between two calls of one function. For an <instance>, both are the same call.
func newSearch(from, to *instanceCall) search {
	s := search{isFuture: strings.HasPrefix(from.name, "future"), start: from.args.getInt(0), end: to.args.getInt(0)}
	if strings.HasSuffix(to.name, "Range") {
		s.end = to.args.getInt(1)
	}
	if s.isFuture {
		s.limit = to.args.getInt(len(to.args) - 1)
	}
	return s
}

// String returns the search as a call in HCL.
func (s search) String() string {
	switch {
	case s.isFuture && s.start == s.end:
		return fmt.Sprintf("coord::future(%d, %d)", s.start, s.limit)
	case s.isFuture:
		return fmt.Sprintf("coord::futureRange(%d, %d, %d)", s.start, s.end, s.limit)
	case s.start == s.end:
		return fmt.Sprintf("coord::latest(%d)", s.start)
	}
	return fmt.Sprintf("coord::latestRange(%d, %d)", s.start, s.end)
}

// searchInstances returns the URIs that s selects: newest first for coord:latest, and oldest first for coord:future.
// If too few instances exist, isComplete is false and uris contains those that were found.
func (d *dataset) searchInstances(s search, now time.Time, files FileSystem) (uris []string, isComplete bool, err error) {
	switch {
	case s.isFuture && (min(s.start, s.end) < 0 || s.limit < 1):
		return nil, false, fmt.Errorf("%s needs offsets of at least 0 and a limit of at least 1", s)
	case !s.isFuture && max(s.start, s.end) > 0:
		return nil, false, fmt.Errorf("%s needs offsets of at most 0", s)
	}
	// skipCount and lastRank count existing instances in the direction of the search.
	step, skipCount, lastRank := -1, -s.end, -s.start
	if s.isFuture {
		step, skipCount, lastRank = 1, s.start, s.end
	}
	currentIndex, t := d.findCurrent(now)
	mayExist := d.newYearFilter(files)
	for index, rank := currentIndex, 0; index >= 0 && (!s.isFuture || index-currentIndex <= s.limit); t = d.At(index) {
		if index-currentIndex > maxInstances {
			return nil, false, fmt.Errorf("%s checks more than %d instances", s, maxInstances)
		}
		local := t.In(d.ServerZone.Location())
		if !s.isFuture && !mayExist(local.Year()) {
			index = min(index-1, d.Index(time.Date(local.Year(), 1, 1, 0, 0, -1, 0, local.Location())))
			continue
		}
		index += step
		uri, err := d.resolvePath(t)
		if err != nil {
			return nil, false, err
		}
		flagURI, err := d.appendDoneFlag(uri)
		if err != nil {
			return nil, false, err
		}
		if !isAvailable(files, flagURI) {
			continue
		}
		if rank == lastRank {
			return append(uris, uri), true, nil
		}
		if rank >= skipCount {
			uris = append(uris, uri)
		}
		rank++
	}
	return uris, false, nil
}

// newYearFilter returns a function that is false for a year of which files contains no instance. A search skips such
// years, since a dataset may have millions of instances.
func (d *dataset) newYearFilter(files FileSystem) func(year int) bool {
	if !slices.ContainsFunc(el.Parts(d.uri), func(part el.Expr) bool { return part == el.Var("YEAR") }) {
		return func(int) bool { return true }
	}
	paths, results := files.ListPaths(), map[int]bool{}
	return func(year int) bool {
		result, isCached := results[year]
		if !isCached {
			digits := strconv.Itoa(year)
			result = slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, digits) })
			results[year] = result
		}
		return result
	}
}

// appendDoneFlag returns the URI whose existence makes the instance at uri available.
func (d *dataset) appendDoneFlag(uri string) (string, error) {
	switch {
	case isPartitionURI(uri):
		return uri, nil
	case d.doneFlag == nil:
		return uri + "/_SUCCESS", nil
	}
	flag, err := d.properties.Resolve(*d.doneFlag)
	if flag == "" {
		return uri, err
	}
	return uri + "/" + flag, err
}

// isAvailable reports whether files contains uri. A partition's URI may name only some of its table's keys.
func isAvailable(files FileSystem, uri string) bool {
	if !isPartitionURI(uri) {
		return files.Exists(uri)
	}
	return HasPartition(files, uri)
}
