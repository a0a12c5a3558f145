package el

import "testing"

func TestToDoubleAcceptsJavaSyntax(t *testing.T) {
	// An empty string is expected for an error.
	for text, expected := range map[Text]string{
		"-NaN": "NaN", "-Infinity": "-Infinity", "\v1.5f\x00": "1.5", "1e999": "Infinity",
		"NaNd": "", "Infinityf": "", "inf": "", "1_0": "",
	} {
		actual, err := ToDouble(text)
		if (err != nil) != (expected == "") || err == nil && actual.ToString() != expected {
			t.Errorf("%q: got %v and %v, expected %q", text, actual, err, expected)
		}
	}
}
