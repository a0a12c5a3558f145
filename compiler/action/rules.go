package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// Rule returns why Oozie would change or reject text in some setting, or nil. Its error does not quote the text.
type Rule func(text string) error

// ForbidSubstitution rejects what Hadoop or Oozie would replace with a property's value.
func ForbidSubstitution(text string) error {
	if strings.Contains(text, "${") && slices.ContainsFunc(jobconf.ListReferences(text), func(key string) bool {
		return strings.Contains(key, ".")
	}) {
		return errors.New("it contains a reference such as ${a.b}, which Hadoop replaces with that property's value, " +
			"and there is no escape; put the text in a shipped file")
	}
	return nil
}

// RequireBMP is for text that Oozie stores as Hadoop configuration, as it does all of a launcher action's.
func RequireBMP(text string) error {
	if !model.IsWithinBMP(text) {
		return errors.New("it contains an emoji or another character beyond U+FFFF, which Oozie writes as invalid " +
			"XML; put the text in a shipped file")
	}
	return nil
}

// forbidExpression is for actions with a retry, whose text Oozie evaluates again on each attempt.
func forbidExpression(text string) error {
	if strings.Contains(text, "${") || strings.Contains(text, "#{") {
		return errors.New("it contains ${ or #{, which Oozie would evaluate when it retries the action; put the text " +
			"in a shipped file, or remove the retry")
	}
	return nil
}

// forbidCharacters returns a rule that rejects each of characters for the given reason.
func forbidCharacters(characters, reason string) Rule {
	return func(text string) error {
		if i := strings.IndexAny(text, characters); i >= 0 {
			return fmt.Errorf("it contains %q, and %s", text[i], reason)
		}
		return nil
	}
}
