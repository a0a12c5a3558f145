// Package storetest contains the conformance suite for stores, and stores for tests.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// RunConformanceSuite checks the contract of store.Store. open returns a store whose root does not exist yet.
func RunConformanceSuite(t *testing.T, open func(*testing.T) store.Store) {
	for name, check := range map[string]func(fixture){
		"missing root":             testMissingRoot,
		"round trip":               testRoundTrip,
		"special characters":       testSpecialCharacters,
		"names outside the root":   testNamesOutsideRoot,
		"create never overwrites":  testCreateNeverOverwrites,
		"wrong size":               testWrongSize,
		"rename":                   testRename,
		"concurrent renames":       testConcurrentRenames,
		"reads during replacement": testReadsDuringReplacement,
		"privacy":                  testPrivacy,
		"remove":                   testRemove,
		"cancelled":                testCancellation,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			t.Cleanup(func() { _ = s.Close() })
			check(fixture{t, s, t.Context()})
		})
	}
}

type fixture struct {
	*testing.T
	s   store.Store
	ctx context.Context
}

func (t fixture) requireNoError(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t fixture) requireErrorIs(err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("got %v, expected %v", err, expected)
	}
}

func (t fixture) writeFile(name, text string) {
	t.Helper()
	t.requireNoError(store.WriteFile(t.ctx, t.s, name, []byte(text), false))
}

func (t fixture) requireContent(name, expected string) {
	t.Helper()
	got, err := store.ReadFile(t.ctx, t.s, name)
	t.requireNoError(err)
	if string(got) != expected {
		t.Fatalf("%s contains %d bytes (%.20q), expected %d (%.20q)", name, len(got), got, len(expected), expected)
	}
}

func (t fixture) stat(name string) store.Info {
	t.Helper()
	info, err := t.s.Stat(t.ctx, name)
	t.requireNoError(err)
	return info
}

func (t fixture) requireMissing(name string) {
	t.Helper()
	_, err := t.s.Stat(t.ctx, name)
	t.requireErrorIs(err, fs.ErrNotExist)
}

func testMissingRoot(t fixture) {
	_, err := t.s.List(t.ctx, ".")
	t.requireErrorIs(err, fs.ErrNotExist)
	_, err = store.ReadFile(t.ctx, t.s, "a")
	t.requireErrorIs(err, fs.ErrNotExist)
	t.requireNoError(t.s.Remove(t.ctx, "a"))
	t.requireNoError(t.s.RemoveAll(t.ctx, "a"))
	t.requireMissing(".")
}

func testRoundTrip(t fixture) {
	t.requireNoError(t.s.MakeDir(t.ctx, "a/b"))
	t.requireNoError(t.s.MakeDir(t.ctx, "a/b"))
	var expected []store.Info
	for i, size := range []int{0, 1, 512, 65537, 1 << 20, 3<<20 + 7} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(data)
		name := fmt.Sprintf("a/b/%d", i)
		info, err := t.s.Create(t.ctx, name, store.BytesUpload(data, false))
		t.requireNoError(err)
		t.requireContent(name, string(data))
		if info.Size != int64(size) || info != t.stat(name) {
			t.Fatalf("Create returned %+v, Stat %+v", info, t.stat(name))
		}
		expected = append(expected, info)
	}
	got, err := t.s.List(t.ctx, "a/b")
	t.requireNoError(err)
	if !slices.Equal(got, expected) || !t.stat("a/b").Dir {
		t.Fatalf("List returned %+v, expected %+v", got, expected)
	}
}

func testSpecialCharacters(t fixture) {
	for _, name := range []string{"two words", "café", "100%", "a+b", "a%20b", "q?x=1&y#z", "semi;colon", "{a}*"} {
		t.writeFile(name+"/"+name, name)
		t.requireContent(name+"/"+name, name)
		infos, err := t.s.List(t.ctx, name)
		t.requireNoError(err)
		if len(infos) != 1 || infos[0].Name != name {
			t.Fatalf("List(%q) returned %+v", name, infos)
		}
	}
}

func testNamesOutsideRoot(t fixture) {
	t.writeFile("a", "a")
	for _, name := range []string{"../x", "/x", "a/../../x", "", `..\x`, "a//b"} {
		_, err := t.s.Create(t.ctx, name, store.BytesUpload(nil, false))
		t.requireErrorIs(err, fs.ErrInvalid)
		t.requireErrorIs(t.s.Rename(t.ctx, "a", name), fs.ErrInvalid)
		t.requireErrorIs(t.s.MakeDir(t.ctx, name), fs.ErrInvalid)
		t.requireErrorIs(t.s.RemoveAll(t.ctx, name), fs.ErrInvalid)
	}
}

func testCreateNeverOverwrites(t fixture) {
	t.writeFile("a", "first")
	_, err := t.s.Create(t.ctx, "a", store.BytesUpload([]byte("second"), false))
	t.requireErrorIs(err, fs.ErrExist)
	t.requireContent("a", "first")
}

func testWrongSize(t fixture) {
	t.requireNoError(t.s.MakeDir(t.ctx, "."))
	for _, size := range []int64{0, 3, 5} {
		if _, err := t.s.Create(t.ctx, fmt.Sprint(size),
			store.Upload{Content: release.Bytes("four"), Size: size}); err == nil {
			t.Fatalf("Create accepted 4 bytes with Size %d", size)
		}
	}
}

func testRename(t fixture) {
	t.writeFile("a/x", "old")
	t.writeFile("b/x", "new")
	before, moved := t.stat("a/x"), t.stat("b/x")
	t.requireNoError(t.s.Rename(t.ctx, "b/x", "a/x"))
	t.requireContent("a/x", "new")
	t.requireMissing("b/x")
	if after := t.stat("a/x"); after.Stamp != moved.Stamp || after.Stamp != "" && after.Stamp == before.Stamp {
		t.Fatalf("after renaming stamp %q over %q, the stamp is %q", moved.Stamp, before.Stamp, after.Stamp)
	}
	t.requireErrorIs(t.s.Rename(t.ctx, "b/x", "a/x"), fs.ErrNotExist)
	t.requireErrorIs(t.s.Rename(t.ctx, "a/x", "c/x"), fs.ErrNotExist)
	t.requireContent("a/x", "new")
}

func testConcurrentRenames(t fixture) {
	const goroutineCount = 8
	for i := range goroutineCount {
		t.writeFile(fmt.Sprintf("%d/holder", i), fmt.Sprint(i))
	}
	var successCount atomic.Int32
	var group sync.WaitGroup
	for i := range goroutineCount {
		group.Go(func() {
			if err := t.s.Rename(t.ctx, fmt.Sprint(i), "lock"); err == nil {
				successCount.Add(1)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	entries, err := t.s.List(t.ctx, "lock")
	t.requireNoError(err)
	if successCount.Load() != 1 || len(entries) != 1 {
		t.Fatalf("%d renames succeeded, and the destination contains %+v", successCount.Load(), entries)
	}
}

func testReadsDuringReplacement(t fixture) {
	versions := [][]byte{bytes.Repeat([]byte("a"), 1000), bytes.Repeat([]byte("b"), 3000)}
	t.writeFile("x", string(versions[0]))
	var done atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		defer done.Store(true)
		for i := range 30 {
			if err := store.WriteFile(t.ctx, t.s, "x", versions[i%2], false); err != nil {
				t.Error(err)
			}
		}
	})
	defer group.Wait()
	for reads := 0; !done.Load() && reads < 2000; reads++ {
		got, err := store.ReadFile(t.ctx, t.s, "x")
		if errors.Is(err, store.ErrTornRead) {
			continue
		}
		t.requireNoError(err)
		if !bytes.Equal(got, versions[0]) && !bytes.Equal(got, versions[1]) {
			t.Fatalf("a torn read of %d bytes returned no error", len(got))
		}
	}
}

func testPrivacy(t fixture) {
	t.requireNoError(store.WriteFile(t.ctx, t.s, "x", []byte("secret"), true))
	stamp := t.stat("x").Stamp
	for _, private := range []bool{true, false, true} {
		if info := t.stat("x"); info.Private != private || info.Stamp != stamp {
			t.Fatalf("got %+v, expected private %v and stamp %q", info, private, stamp)
		}
		t.requireNoError(t.s.SetPrivate(t.ctx, "x", !private))
	}
	t.requireErrorIs(t.s.SetPrivate(t.ctx, "y", true), fs.ErrNotExist)
}

func testRemove(t fixture) {
	t.writeFile("a/x", "x")
	t.writeFile("b/c/x", "x")
	t.requireErrorIs(t.s.Remove(t.ctx, "a"), fs.ErrExist)
	t.requireContent("a/x", "x")
	t.requireNoError(t.s.Remove(t.ctx, "a/x"))
	t.requireNoError(t.s.Remove(t.ctx, "a"))
	t.requireMissing("a")
	t.requireNoError(t.s.RemoveAll(t.ctx, "b"))
	t.requireMissing("b")
}

func testCancellation(t fixture) {
	t.writeFile("x", "x")
	ctx, cancel := context.WithCancel(t.ctx)
	cancel()
	t.requireErrorIs(t.s.Remove(ctx, "x"), context.Canceled)
	t.requireContent("x", "x")
}
