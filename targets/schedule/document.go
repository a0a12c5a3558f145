package schedule

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// A job is submitted from a copy of its definition that has the job's own name
// and times, since Oozie rejects an update in which those differ. The deployed
// definition is not modified.

const (
	coordinatorPathProperty = "oozie.coord.application.path"
	bundleProperty          = "oozie.bundle.id"
)

var (
	unsafeInToken = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	// elEscaper escapes text so that one EL evaluation returns it unchanged.
	elEscaper = strings.NewReplacer("$", "${'$'}", "#", "${'#'}", `\`, `${'\\'}`)
)

func newToken(name string) string {
	const maxNameLength, random = 40, 12
	name = unsafeInToken.ReplaceAllString(name, "_")
	return name[:min(maxNameLength, len(name))] + "-" + strings.ToLower(rand.Text()[:random])
}

// jobDefinition is an instance of a coordinator with everything that is needed to submit it.
type jobDefinition struct {
	*release.Coordinator
	document []byte
	// root is document as a tree, which keeps the CDATA sections and empty elements of a verbatim definition.
	// It is nil for a member that is kept outside the project.
	root    *xmltree.Element
	secrets secretValues
}

// readDefinition reads d's document from the root, or from the staged upload that will replace it.
func (s Reconciler) readDefinition(ctx context.Context, d *jobDefinition, staged StagedFiles) (err error) {
	if d.AppPath != "" {
		return nil
	}
	d.document, err = store.ReadFile(ctx, s.Store, cmp.Or(staged[d.Definition], d.Definition))
	if err != nil {
		return err
	}
	if release.Sum(d.document) != d.Digest {
		return fmt.Errorf("%s is not the definition that was deployed; apply again", d.Definition)
	}
	d.root, err = xmltree.Parse(d.document)
	if err != nil {
		return fmt.Errorf("cannot parse %s: %w", d.Definition, err)
	}
	return nil
}

// uploadDefinition writes the copy of a definition that a job reads, and returns the job's properties.
func (s Reconciler) uploadDefinition(
	ctx context.Context, d *jobDefinition, token, name string, times *calendar.Schedule,
) (map[string]string, error) {
	properties := map[string]string{jobconf.UserProperty: s.Target.User, coordinatorPathProperty: d.AppPath}
	maps.Copy(properties, d.Properties)
	for _, secret := range d.Secrets {
		if d.secrets[secret.Key] == "" {
			timetable.Properties(properties).ClearReferences(secret.Key)
		}
	}
	maps.Copy(properties, d.secrets)
	if len(d.secrets) > 0 {
		// The job's values stay redacted after the project no longer declares the params.
		properties[jobconf.SensitiveKeysProperty] = strings.Join(slices.Sorted(maps.Keys(d.secrets)), ",")
	}
	if d.AppPath != "" {
		return properties, nil
	}
	properties[coordinatorPathProperty] = s.formatURI(documentPath(token))
	properties[jobconf.ApplicationPathProperty] = s.formatURI(path.Dir(d.Definition))

	zone := s.serverZone()
	attributes := map[string]string{
		"name": elEscaper.Replace(name), "frequency": times.Frequency.Attribute(), "timezone": times.Zone.String(),
		"start": zone.Format(times.Start), "end": zone.Format(times.End),
	}
	root := *d.root
	root.Attrs = slices.Clone(root.Attrs)
	for i, attribute := range root.Attrs {
		root.Attrs[i].Value = cmp.Or(attributes[attribute.Name], attribute.Value)
	}
	document := xmltree.Encode(&root)
	document = bytes.ReplaceAll(document, []byte("conf('"+coordinatorPathProperty+"')"),
		[]byte("conf('"+jobconf.ApplicationPathProperty+"')"))
	return properties, store.WriteFile(ctx, s.Store, documentPath(token), document, d.Private)
}

// member is a job to be started by a bundle.
type member struct {
	*job
	definition *jobDefinition
	properties map[string]string
}

// uploadBundle writes a bundle document that gives each member all its properties, and returns the bundle's own.
func (s Reconciler) uploadBundle(ctx context.Context, b *bundleJob, members []member) (map[string]string, error) {
	properties := map[string]string{
		jobconf.UserProperty: s.Target.User, release.KindBundle.PathProperty(): s.formatURI(documentPath(b.Token)),
	}
	bundle := &definition.Bundle{Namespace: definition.BundleNamespace, Name: elEscaper.Replace(b.Name)}
	if !b.KickOff.IsZero() {
		bundle.KickOffTime = s.serverZone().Format(b.KickOff)
	}
	private := false
	for _, m := range members {
		private = private || m.definition.Private
		element := definition.Member{
			Name: elEscaper.Replace(m.Name), Critical: strconv.FormatBool(m.definition.Critical),
			AppPath: elEscaper.Replace(m.properties[coordinatorPathProperty]),
		}
		for _, key := range slices.Sorted(maps.Keys(m.properties)) {
			value := m.properties[key]
			if _, isSecret := m.definition.secrets[key]; isSecret {
				bundleKey := formatMemberSecretKey(m.Token, key)
				properties[bundleKey], value = value, "${"+bundleKey+"}"
			}
			if key != jobconf.UserProperty {
				property := definition.Property{Name: elEscaper.Replace(key), Value: elEscaper.Replace(value)}
				element.Configuration = append(element.Configuration, property)
			}
		}
		bundle.Members = append(bundle.Members, element)
	}
	return properties, store.WriteFile(ctx, s.Store, documentPath(b.Token), definition.EncodeXML(bundle), private)
}
