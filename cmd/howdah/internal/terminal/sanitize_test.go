package terminal

import "testing"

func TestCountColumns(t *testing.T) {
	if actual := CountColumns("aé日Ａ"); actual != 6 {
		t.Errorf("got %d columns, expected 6", actual)
	}
}
