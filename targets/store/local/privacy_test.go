package local

import "testing"

func TestOnlyWindowsRejectsPrivateFiles(t *testing.T) {
	if checkPrivacy("windows", true) == nil || checkPrivacy("windows", false) != nil ||
		checkPrivacy("darwin", true) != nil {
		t.Error("expected an error only for a private file on Windows")
	}
}
