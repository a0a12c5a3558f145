//go:build cluster

package clustertest

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(binaryDir)
}
