# A real HDFS, YARN and Oozie on loopback. See docs/test-cluster.md.

# The packages that contain live tests.
CLUSTER_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build cluster' ./cmd ./compiler ./schema ./targets)))
# Live tests mostly wait for the cluster, so more of them run at once than there are cores.
CLUSTER_TEST_FLAGS ?= -parallel 6 -timeout 45m
CLUSTER_TEST = $(GO_TEST) -tags cluster -count=1 $(CLUSTER_TEST_FLAGS)

# The older servers run these tests, unless HOWDAH_CLUSTER_OOZIE selects one server for all tests.
OLDER_OOZIE_WORKFLOW_TESTS = TestShellDecision|TestLogParserGets|TestFileSystemOperations|TestFailureIsExplained|TestWorkflowRerun|TestStepLog|TestDoctorCompares|TestSimulatorAgrees
OLDER_OOZIE_SCHEDULE_TESTS = TestBundleOfProducer|TestDriftPause|TestSensitiveParamsBackfill|TestAdoptBuiltTree|TestInputLogic|TestCronMoves|TestReplacementKeeps|TestBackfillsAndReruns

.PHONY: cluster-up cluster-down test-cluster test-selected-oozie test-older-oozies

cluster-up: ## Start the test cluster and print its addresses: eval "$(make -s cluster-up)"
	@testdata/cluster/cluster.sh up

cluster-down: ## Stop the test cluster and delete its data
	@testdata/cluster/cluster.sh down

test-cluster: ## Run the live tests, on a cluster of their own unless one is up
	testdata/cluster/cluster.sh with $(MAKE) -j1 -k test-selected-oozie $(if $(HOWDAH_CLUSTER_OOZIE),,test-older-oozies)

test-selected-oozie:
	$(CLUSTER_TEST) $(CLUSTER_PACKAGES)

test-older-oozies:
	$(MAKE) -j2 -k --output-sync test-oozie-5.1.0 test-oozie-4.3.1

test-oozie-%:
	HOWDAH_CLUSTER_OOZIE=$* testdata/cluster/cluster.sh with $(CLUSTER_TEST) \
		-run '$(OLDER_OOZIE_WORKFLOW_TESTS)|$(OLDER_OOZIE_SCHEDULE_TESTS)' ./cmd/howdah/internal/clustertest
