package jobconf

import "strings"

// IsOption reports whether argument is a command-line option whose value may be the next argument.
func IsOption(argument string) bool {
	return strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=")
}

// IsSecretArgument reports whether argument is a secret because of the argument before it, as in ["--password", "x"].
func (r *Redactor) IsSecretArgument(previous, argument string) bool {
	return IsOption(previous) && (r.IsSensitiveKey(strings.TrimLeft(previous, "-")) ||
		r.Redact(previous+" "+argument) != r.Redact(previous)+" "+r.Redact(argument))
}
