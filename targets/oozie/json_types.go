package oozie

import (
	"encoding/json"
	"time"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// Conf is the properties of a job, including secrets. It is nil in list results.
type Conf map[string]string

// UnmarshalJSON reads the XML document that the server sends as a string.
func (c *Conf) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	entries, err := jobconf.DecodeXML([]byte(text), nil)
	*c = entries.ToMap()
	return err
}

// Time is a timestamp in a response, in UTC. It is zero if the server has no value.
type Time struct{ time.Time }

// UnmarshalJSON reads a time such as "Thu, 31 Jan 2030 06:00:00 GMT".
func (t *Time) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	var err error
	t.Time, err = time.Parse("Mon, 02 Jan 2006 15:04:05 GMT", text)
	return err
}
