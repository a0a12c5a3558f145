// Package clustertest drives the built binary against the test cluster. Its
// harness and its tests need the build tag "cluster": run `make test-cluster`.
package clustertest
