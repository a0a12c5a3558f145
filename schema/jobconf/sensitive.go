package jobconf

import (
	"regexp"
	"slices"
	"strings"
)

// Job properties in which Howdah records secrets. Oozie passes properties under "oozie." to sub-workflows.
const (
	// SensitiveKeysProperty lists, comma-separated, the keys of a job's sensitive params.
	SensitiveKeysProperty = "oozie.howdah.sensitive"
	// FormerValuePrefix starts the keys under which a rerun stores the sensitive values that it replaces.
	FormerValuePrefix = "oozie.howdah.former."
	// MemberSecretPrefix starts the keys under which a bundle stores the sensitive params of its members.
	MemberSecretPrefix = "howdah.secret."
)

var (
	sensitiveKeyPattern = regexp.MustCompile(`(?i)passw(or)?d|passphrase|pwd|secret($|[^a]|a[^r])|(token|authorization)$|` +
		`(access|api|private|account|auth|encryption|signing)[._-]?key|^fs\.azure\.sas\..+\.net$|` +
		`(^|[._-])(pass|pw|storepass|keypass)$|(?-i:[a-z]Pass$)`)
	// locationKeyPattern matches keys that say where a secret is stored, such as password-file.
	locationKeyPattern = regexp.MustCompile(
		`(?i)(file|path|dir|alias|location|provider|table|column|class)(s|name|[._-]name)?$`)
	// placeholderPattern matches booleans, redaction markers, and ${...} references that contain no literal.
	placeholderPattern = regexp.MustCompile(`^(?i:true|false|\(sensitive( #\d+)?\)|` +
		`(\$\{([^}'":]|:\w+\(|(:conf\(|:actionData\(|\[)'[^']*')*\})*)$`)
)

// IsSensitiveKey reports whether key names a secret, and not the location of one.
func IsSensitiveKey(key string) bool {
	return strings.HasPrefix(key, FormerValuePrefix) || strings.HasPrefix(key, MemberSecretPrefix) ||
		containsKeyStem(key) && sensitiveKeyPattern.MatchString(key) && !locationKeyPattern.MatchString(key)
}

// keyStems has a substring of each alternative of sensitiveKeyPattern. Every word of a text is tested as a key,
// and most fail this test, which is many times faster than the pattern.
var keyStems = []string{"pass", "pw", "secret", "token", "auth", "key", "sas"}

func containsKeyStem(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc(keyStems, func(stem string) bool { return strings.Contains(key, stem) })
}

// IsSecret reports whether a property has a sensitive key and a literal value, or a value that contains a secret.
func IsSecret(key, value string) bool {
	return IsSensitiveKey(key) && !placeholderPattern.MatchString(value) || ContainsSecret(value)
}

// ContainsSecret reports whether text, such as a URL or a command, assigns a literal value to a sensitive key.
func ContainsSecret(text string) bool { return new(Redactor).Redact(text) != text }
