package local_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/local"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.RunConformanceSuite(t, func(t *testing.T) store.Store {
		return local.New(filepath.Join(t.TempDir(), "a", "root"))
	})
}

func TestSymbolicLinkDoesNotLeadOutOfTheRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	s := local.New(root)
	defer s.Close()
	err := store.WriteFile(t.Context(), s, "link/x", []byte("x"), false)
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Fatalf("wrote %v outside the root, error %v", entries, err)
	}
}
