package el

import "strings"

var operatorWords = newWordSet("and or not eq ne lt gt le ge div mod empty instanceof")

// reservedWords are rejected as names by Jasper, the engine of Oozie 5.2.
var reservedWords = newWordSet(`true false null abstract assert boolean break byte case catch char class const continue
	default do double else enum extends final finally float for goto if implements import int interface long native
	new package private protected public return short static strictfp super switch synchronized this throw throws
	transient try void volatile while`)

func newWordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsVariable reports whether ${name} evaluates to the job property of that name.
func IsVariable(name string) bool {
	for i, c := range []byte(name) {
		if c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != "" && !operatorWords[name] && !reservedWords[name]
}
