package oozietest

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

const (
	bundleProperty               = "oozie.bundle.id"
	defaultThrottle, maxThrottle = 12, 500
)

// RejectedValue, as the value of any property, makes a definition invalid. The error quotes all the properties.
const RejectedValue = "rejected"

type coordinatorDocument struct {
	Name        string `xml:"name,attr"`
	Frequency   string `xml:"frequency,attr"`
	Start       string `xml:"start,attr"`
	End         string `xml:"end,attr"`
	Zone        string `xml:"timezone,attr"`
	Concurrency int    `xml:"controls>concurrency"`
	Throttle    int    `xml:"controls>throttle"`
	AppPath     string `xml:"action>workflow>app-path"`
}

func parseFrequency(attribute string) (calendar.Frequency, error) {
	call, isInterval := strings.CutPrefix(attribute, "${coord:")
	if !isInterval {
		return calendar.Frequency{Cron: attribute}, nil
	}
	unit, count, _ := strings.Cut(strings.TrimSuffix(call, ")}"), "(")
	return calendar.ParseInterval(count + unit)
}

// ParseJob reads the coordinator that properties specify. The job has no id.
func (s *Server) ParseJob(properties map[string]string) (*Job, error) {
	path := properties[release.KindCoordinator.PathProperty()]
	data, err := s.readFile(path)
	var document coordinatorDocument
	if err == nil {
		err = xml.Unmarshal(data, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("E1001: cannot read %s: %w", path, err)
	}
	for _, value := range properties {
		if value == RejectedValue {
			return nil, fmt.Errorf("E1004: cannot use %v", properties)
		}
	}
	j := &Job{definition: string(data), appPath: document.AppPath, attempts: map[int]attempt{}}
	j.Coordinator = oozie.Coordinator{
		Name: document.Name, Path: path, User: properties[jobconf.UserProperty], Conf: maps.Clone(properties),
		Status: oozie.Running, Concurrency: cmp.Or(document.Concurrency, 1), Execution: "FIFO",
		Throttle: min(cmp.Or(document.Throttle, defaultThrottle), maxThrottle), TimeZone: document.Zone,
		BundleID: properties[bundleProperty],
	}
	var errs [4]error
	j.times.Frequency, errs[0] = parseFrequency(document.Frequency)
	j.times.Zone, errs[1] = calendar.LoadZone(document.Zone)
	j.Start.Time, errs[2] = calendar.Zone{}.Parse(document.Start)
	j.End.Time, errs[3] = calendar.Zone{}.Parse(document.End)
	j.times.Start, j.times.End = j.Start.Time, calendar.DefaultEndTime.AddDate(100, 0, 0)
	j.Frequency = cmp.Or(j.times.Frequency.Cron, strconv.Itoa(j.times.Frequency.Count))
	j.TimeUnit = string(j.times.Frequency.Unit)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if first, _ := j.times.Next(j.Start.Time); !first.Before(j.End.Time) {
		return nil, errors.New("E1003: there is no nominal time between the start and the end")
	}
	return j, nil
}

func (s *Server) addJob(properties map[string]string) (string, error) {
	j, err := s.ParseJob(properties)
	if err != nil {
		return "", err
	}
	j.ID = fmt.Sprintf("%d-oozie-C", s.coordinatorCount)
	s.coordinatorCount++
	s.Jobs = append(s.Jobs, j)
	return j.ID, nil
}

type bundleDocument struct {
	Name    string `xml:"name,attr"`
	KickOff string `xml:"controls>kick-off-time"`
	Members []struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"configuration>property"`
	} `xml:"coordinator"`
}

func (s *Server) addBundle(path string, properties map[string]string) (string, error) {
	data, err := s.readFile(path)
	var document bundleDocument
	if err == nil {
		err = xml.Unmarshal(data, &document)
	}
	if err != nil {
		return "", err
	}
	b := &Bundle{
		ID: fmt.Sprintf("%d-oozie-B", s.bundleCount), Name: document.Name, Path: path, Status: oozie.Prep,
		User: properties[jobconf.UserProperty], Conf: properties, definition: data,
	}
	if document.KickOff != "" {
		b.KickOff.Time, err = calendar.Zone{}.Parse(document.KickOff)
	}
	s.bundleCount++
	s.Bundles = append(s.Bundles, b)
	return b.ID, err
}

func (s *Server) kickOff(b *Bundle) {
	var document bundleDocument
	_ = xml.Unmarshal(b.definition, &document) // addBundle has parsed it.
	b.Status = oozie.Running
	for _, member := range document.Members {
		properties := map[string]string{bundleProperty: b.ID, jobconf.UserProperty: b.User}
		for _, property := range member.Properties {
			properties[property.Name] = property.Value
			if key, isReference := strings.CutPrefix(property.Value, "${'$'}{"); isReference {
				properties[property.Name] = b.Conf[strings.TrimSuffix(key, "}")]
			}
		}
		if _, err := s.addJob(properties); err != nil {
			b.Status = oozie.Failed
		}
	}
}

// Submit implements cluster.OozieClient.
func (s *Server) Submit(_ context.Context, properties map[string]string) (string, error) {
	return callWithResult(s, func() (string, error) {
		defer s.runServices()
		if path := properties[release.KindBundle.PathProperty()]; path != "" {
			return s.addBundle(path, properties)
		}
		return s.addJob(properties)
	})
}

// DryRun implements cluster.OozieClient.
func (s *Server) DryRun(_ context.Context, properties map[string]string) (string, error) {
	return "", s.Call(func() error {
		_, err := s.ParseJob(properties)
		return err
	})
}
