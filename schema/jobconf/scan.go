package jobconf

import (
	"path"
	"regexp"
	"strings"
)

// syntax selects the rules that are ambiguous between kinds of text.
type syntax int

const (
	// messageSyntax is that of logs, error messages, XML and single values.
	messageSyntax syntax = iota
	// configSyntax also accepts white space between a key and its value, as .properties does.
	configSyntax
	// scriptSyntax treats $name, calls and subscripts as references.
	scriptSyntax
)

func syntaxOf(fileName string) syntax {
	switch strings.ToLower(path.Ext(fileName)) {
	case ".xml", ".json":
		return messageSyntax
	case ".sh", ".bash", ".ksh", ".py", ".pl", ".rb", ".r", ".js", ".java", ".scala", ".groovy", ".pig",
		".sql", ".hql", ".q", ".hcl":
		return scriptSyntax
	}
	return configSyntax
}

// contextLength bounds the search for the context of a key, which keeps scanning linear.
const contextLength = 1024

// Fragments of patterns. Each capturing group is a candidate for the value.
const (
	quotedValue  = `"""((?s:.*?))"""|"((?:[^"\\\n]|\\(?s:.))*)"|'((?:[^'\n]|'\\''|'')*)'`
	inlineValue  = `(?:(?:` + quotedValue + `)(?:$|[^\w'"])|((?:\$\{[^}\n]*\}|\$\([^)\n]*\)|\\.|[^\s<])+))`
	logicalLine  = `((?:[^\\\r\n]|\\\r\n|\\(?s:.))*)`
	elementText  = `((?:[^<]|<!\[CDATA\[(?s:.*?)\]\]>|<!--(?s:.*?)-->)*)`
	nextArgument = `(?:\s*</[\w:-]+>(?:\s|<!--(?s:.*?)-->)*<[\w:-]+>` + elementText +
		`|(?:["'],\s*|["']?(?:[ \t]|\\\r?\n)+|\r?\n\s*)` + inlineValue + `)`
)

// A rule finds the value that follows a sensitive key.
type rule struct {
	// before matches the text that precedes the key on its line; nil matches any.
	before *regexp.Regexp
	after  *regexp.Regexp
	// configOnly restricts the rule to configSyntax.
	configOnly bool
	// inline is true if an unquoted value ends at the next parameter of a URL or at a closing quote.
	inline bool
}

var (
	lineStart    = regexp.MustCompile(`^[\s#!]*(?:(?i:export|set|readonly|local|-)\s+)?$`)
	propertyName = regexp.MustCompile(`^\s*(?:\]\]>\s*)?</(?:\w+:)?(?:name|key)>`)
	valueElement = regexp.MustCompile(`<(?:\w+:)?value(?:\s[^<>]*)?>`)
	insideTag    = regexp.MustCompile(`<(?:[\w:-]+(?:\s+[\w:-]+="[^"]*")*\s+)?$`)
	valueText    = regexp.MustCompile(`^` + elementText)

	// rules are tried in order, and the first match decides.
	rules = []rule{
		// <password>value</password>
		{before: regexp.MustCompile(`<(?:\w+:)?$`), after: regexp.MustCompile(`^(?:\s[^<>]*)?>` + elementText + `</`)},
		// <property name="password" value="value"/>, {"name": "password", "value": "value"}
		{after: regexp.MustCompile(`^["'],?\s*"?value"?\s*[=:]\s*(?:` + quotedValue + `)`)},
		// param "password" { default = "value" }
		{after: regexp.MustCompile(`^"\s*\{[^{}]*?\bdefault\s*=\s*(?:` + quotedValue + `)`)},
		// <env-var>PASSWORD=value</env-var>
		{before: regexp.MustCompile(`>\s*$`), after: regexp.MustCompile(`^\s*=` + elementText + `</`)},
		// <spark-opts>--conf PASSWORD=value, which Oozie reads up to the next option
		{before: regexp.MustCompile(`--conf(?:\s+|=)$`),
			after: regexp.MustCompile(`^=([^"\s<][^<]*?)(?:\s+--[a-zA-Z][^<]*)?</(?:\w+:)?spark-opts>`)},
		// "PASSWORD=value"
		{before: regexp.MustCompile(`"$`), after: regexp.MustCompile(`^=((?:[^"\\\n]|\\.)+)"`)},
		{before: regexp.MustCompile(`'$`), after: regexp.MustCompile(`^=([^'\n]+)'`)},
		// password: | starts a YAML block.
		{before: lineStart, after: regexp.MustCompile(`^:[ \t]*[|>][+-]?\r?\n((?:[ \t]+.*\n?)+)`)},
		// password = value, to the end of the logical line
		{before: lineStart, after: regexp.MustCompile(`^(?:[ \t\f]|\\\r?\n)*[=:][ \t\f]*` +
			`(?:(?:` + quotedValue + `)[,;]?[ \t]*\r?(?:\n|$)|` + logicalLine + `)`)},
		// password=value, "password": "value"
		{after: regexp.MustCompile(`^(?:["']\]?)?[ \t]*(?:=>|:=|==?|:)[ \t]*(?:(?:Basic|Bearer) )?` + inlineValue),
			inline: true},
		// set("password", "value"), PASSWORD 'value'
		{before: regexp.MustCompile(`\(\s*["']$`), after: regexp.MustCompile(`^["'],\s*(?:` + quotedValue + `)`)},
		{after: regexp.MustCompile(`^[ \t]+(?:` + quotedValue + `)`)},
		// aws configure set secret_key value, setenv PASSWORD value
		{before: regexp.MustCompile(`\b(?:configure\s+set|setenv)\s+$`),
			after: regexp.MustCompile(`^[ \t]+` + inlineValue)},
		// password value
		{before: regexp.MustCompile(`^\s*$`), after: regexp.MustCompile(`^[ \t\f]+` + logicalLine), configOnly: true},
		{before: regexp.MustCompile(`^\s*[#!]+\s*$|\blogin\s+\S+\s+$`),
			after: regexp.MustCompile(`^[ \t\f]+(\S+)[ \t]*\r?(?:\n|$)`), configOnly: true},
	}
	// optionRule matches --password value.
	optionRule = rule{after: regexp.MustCompile(`^` + nextArgument), inline: true}

	// keywordRules find secrets that have no sensitive key, by the word that precedes them.
	keywordRules = map[string]*regexp.Regexp{
		"thin":       regexp.MustCompile(`^:[^\s/@:]+/([^\s<]+)@`),
		"identified": regexp.MustCompile(`^\s+(?i:by)\s+` + inlineValue),
		"bearer":     regexp.MustCompile(`^ ([\w.~+/=-]{16,})`),
		"sig":        regexp.MustCompile(`^=([\w%+/=]{16,})`),
		"beeline":    regexp.MustCompile(`^` + commandArguments + `-p[ \t]+` + inlineValue),
		"sshpass":    regexp.MustCompile(`^[ \t]+-p[ \t]*` + inlineValue),
		"mysql":      mysqlPassword,
		"mysqldump":  mysqlPassword,
		"curl":       regexp.MustCompile(`^` + commandArguments + `(?:-u|--user)[ =]*["']?[^\s:]*:([^\s"'<]+)`),
		"sqlplus":    regexp.MustCompile(`^(?:[ \t]+-\w+)*[ \t]+["']?[^\s/]+/([^\s@"'<]+)`),
		"-----begin": regexp.MustCompile(`^[A-Z ]*PRIVATE KEY[A-Z ]*-----\s*((?s:.*?))\s*(?:-----END|$)`),
	}
	mysqlPassword = regexp.MustCompile(`^` + commandArguments + `-p` + inlineValue)
	// urlPassword follows the scheme of a URL. It extends to the last "@" of the authority.
	urlPassword = regexp.MustCompile(`^://[^\s/:@<]*:([^\s/<"]+)@`)

	// inlineValueEnd matches the next parameter of a URL, or the quote that closes the enclosing string.
	inlineValueEnd = regexp.MustCompile(`(?:&amp;|[&;])[\w.-]+=|["'][/>,;)\]}]*$|;$`)
	// variablePattern matches a value that is one reference, and captures its name.
	variablePattern = regexp.MustCompile(`^\$(?:\{([\w.-]+)\}|\{wf:conf\('([^']+)'\)\}|(\w+))$`)
	// shellReference matches references that no kind of text uses as a literal.
	shellReference  = regexp.MustCompile("^(?:\\$(?:[A-Z_]+|\\d)|\\$\\(.*\\)|`.*`|\\(sensitive)$")
	scriptReference = regexp.MustCompile(`^(?:\$\w+|None|null|(?:param|var|local|each|step)\.[\w.-]+|[\w.]+(?:\(.*\)|\[.*\]))[,;)\]}]*$`)
)

// commandArguments matches the arguments between a command's name and one of its options.
const commandArguments = `(?:[ \t](?:[^\n|]|\\\n){0,400}?)??\s`

// scanner finds the literal values of sensitive keys in one text.
type scanner struct {
	text           string
	syntax         syntax
	isSensitiveKey func(key string) bool

	secrets []span
	// referencedKeys are the keys whose values are assigned to sensitive keys.
	referencedKeys []string
}

func isKeyByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '.' || b == '-'
}

func (s *scanner) scan() { s.scanRange(0, len(s.text)) }

// scanRange records the secrets whose keys are between the offsets start and limit.
func (s *scanner) scanRange(start, limit int) {
	for start < limit {
		end := start
		for end < limit && isKeyByte(s.text[end]) {
			end++
		}
		if end == start {
			start++
			continue
		}
		value := s.findValue(span{start, end})
		start = end
		if value.start < value.end && s.record(value) {
			// The arguments between a command's name and its password option may contain other secrets.
			s.scanRange(end, min(value.start, limit))
			start = max(end, value.end)
		}
	}
}

// findValue returns the range of the secret that word introduces, or an empty range.
func (s *scanner) findValue(word span) span {
	key := s.text[word.start:word.end]
	if strings.HasPrefix(s.text[word.end:], "://") {
		value, _ := s.match(urlPassword, word.end)
		return value
	}
	if pattern := keywordRules[strings.ToLower(key)]; pattern != nil {
		value, _ := s.match(pattern, word.end)
		return value
	}
	if !s.isSensitiveKey(key) && (!strings.HasPrefix(key, "-D") || !s.isSensitiveKey(key[2:])) {
		return span{}
	}
	if propertyName.MatchString(s.text[word.end:]) {
		return s.findPropertyValue(word)
	}
	before := s.text[max(0, word.start-contextLength):word.start]
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	if strings.HasSuffix(before, "${") && !strings.HasPrefix(s.text[word.end:], ":-") {
		return span{}
	}
	// A sensitive param may be called source or name, and the elements and attributes of that name are unrelated.
	if !IsSensitiveKey(key) && insideTag.MatchString(before) {
		return span{}
	}
	for _, r := range rules {
		if r.configOnly && s.syntax != configSyntax || r.before != nil && !r.before.MatchString(before) {
			continue
		}
		value, found := s.applyRule(r, word.end)
		if found {
			return value
		}
	}
	if key[0] != '-' {
		return span{}
	}
	value, _ := s.applyRule(optionRule, word.end)
	if strings.HasPrefix(s.text[value.start:value.end], "--") {
		return span{}
	}
	return value
}

func (s *scanner) applyRule(r rule, offset int) (span, bool) {
	value, found := s.match(r.after, offset)
	if found && r.inline && !strings.ContainsAny(s.text[value.start-1:value.start], `"'>`) {
		if end := inlineValueEnd.FindStringIndex(s.text[value.start:value.end]); end != nil {
			value.end = value.start + end[0]
		}
	}
	return value, found
}

// match applies an anchored pattern at offset, and returns the range of its first participating group.
func (s *scanner) match(pattern *regexp.Regexp, offset int) (span, bool) {
	groups := pattern.FindStringSubmatchIndex(s.text[offset:])
	for i := 2; i < len(groups); i += 2 {
		if groups[i] >= 0 {
			return span{offset + groups[i], offset + groups[i+1]}, true
		}
	}
	return span{}, false
}

// findPropertyValue returns the text of the <value> that is a sibling of a <name>, on either side of it.
func (s *scanner) findPropertyValue(name span) span {
	following, _, _ := strings.Cut(s.text[name.end:min(len(s.text), name.end+8*contextLength)], "</property")
	offset, tag := name.end, valueElement.FindStringIndex(following)
	if tag == nil {
		offset = max(0, name.start-8*contextLength)
		offset += max(0, strings.LastIndex(s.text[offset:name.start], "<property"))
		tag = valueElement.FindStringIndex(s.text[offset:name.start])
	}
	if tag == nil {
		return span{}
	}
	value, _ := s.match(valueText, offset+tag[1])
	return value
}

// record adds value to the secrets unless it is blank or a reference, and reports whether it did.
func (s *scanner) record(value span) bool {
	untrimmed := s.text[value.start:value.end]
	text := strings.TrimSpace(untrimmed)
	if placeholderPattern.MatchString(text) || shellReference.MatchString(text) ||
		s.syntax == scriptSyntax && scriptReference.MatchString(text) {
		if name := referencedKey(text); name != "" {
			s.referencedKeys = append(s.referencedKeys, name)
		}
		return false
	}
	start := value.start + strings.Index(untrimmed, text)
	s.secrets = append(s.secrets, span{start, start + len(text)})
	return true
}

// referencedKey returns the key that value refers to, or "" if value is not exactly one reference.
func referencedKey(value string) string {
	groups := variablePattern.FindStringSubmatch(value)
	if groups == nil {
		return ""
	}
	return strings.Join(groups[1:], "")
}
