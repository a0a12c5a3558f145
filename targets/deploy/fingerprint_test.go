package deploy

import "testing"

// A journal stores the fingerprint of the plan that was being applied, and a saved plan resumes only if it matches.
func TestSavedPlanFingerprintIsStable(t *testing.T) {
	const expected = "b96b67b9fee2e7b85418de077dfa6d17110297fd0f734ca0734797f66b40cc39"
	saved, err := OpenPlan("../../testdata/format-1/plan.out")
	if err != nil {
		t.Fatal(err)
	}
	defer saved.Close()
	if actual := saved.fingerprint(); actual != expected {
		t.Errorf("fingerprint is %s, expected %s", actual, expected)
	}
}
