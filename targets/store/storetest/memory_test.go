package storetest

import (
	"testing"

	"github.com/howdah-hcl/howdah/targets/store"
)

func TestMemoryConforms(t *testing.T) {
	RunConformanceSuite(t, func(*testing.T) store.Store { return NewMemory() })
}
