package jobs

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// featureUses maps each of the features of one kind that a project uses to the first application that does.
type featureUses map[string]release.Address

func (u featureUses) add(name string, address release.Address) {
	// An expression is known only at run time.
	if name != "" && !strings.Contains(name, "${") {
		u[name] = cmp.Or(u[name], address)
	}
}

// usedFeatures are the optional features of a server that a project's definitions need.
type usedFeatures struct {
	actionTypes, credentialTypes, uriHandlers, hcatServices, slaServices, slaListeners featureUses
}

func findUsedFeatures(source *release.Release) usedFeatures {
	used := usedFeatures{featureUses{}, featureUses{}, featureUses{}, featureUses{}, featureUses{}, featureUses{}}
	for _, application := range source.Applications {
		i := slices.IndexFunc(application.Files, func(file release.File) bool { return file.Path == application.Definition })
		if i < 0 {
			continue
		}
		content, _ := release.ReadContent(application.Files[i].Content) // The compiler holds it in memory.
		if document, err := definition.Parse(content); err == nil {
			used.addDocument(document, application)
		}
		if bytes.Contains(content, []byte("hcat:exists(")) {
			used.addHCatalogHandler(application.Address)
		}
	}
	return used
}

// addHCatalogHandler also adds the service without which the handler throws a NullPointerException.
func (used usedFeatures) addHCatalogHandler(address release.Address) {
	used.uriHandlers.add("HCatURIHandler", address)
	used.hcatServices.add("HCatAccessorService", address)
}

func (used usedFeatures) addSLA(sla *xmltree.Element, address release.Address) {
	if sla == nil {
		return
	}
	used.slaServices.add("SLAService", address)
	if sla.ChildText("alert-contact") != "" {
		used.slaListeners.add("SLAEmailEventListener", address)
	}
}

func (used usedFeatures) addDocument(document definition.Document, application *release.Application) {
	address := application.Address
	isHCatalogURI := func(uri string) bool {
		uri = jobconf.Substitute(strings.TrimSpace(uri), func(key string) (string, bool) {
			value, found := application.Properties[key]
			return value, found
		})
		scheme, _, _ := release.SplitURI(uri)
		return scheme == "hcat"
	}
	switch document := document.(type) {
	case *definition.Coordinator:
		used.addSLA(document.SLA, address)
		for _, dataset := range document.Datasets {
			if isHCatalogURI(dataset.URITemplate) {
				used.addHCatalogHandler(address)
				used.hcatServices.add("PartitionDependencyManagerService", address)
			}
		}
	case *definition.Workflow:
		used.addSLA(document.SLA, address)
		for _, credential := range document.Credentials {
			used.credentialTypes.add(credential.Type, address)
		}
		for _, node := range document.Nodes {
			if action, isAction := node.(*definition.Action); isAction {
				used.addSLA(action.SLA, address)
				used.actionTypes.add(action.Type(), address)
				for command := range action.Body.Child("prepare").ChildrenNamed("delete") {
					if isHCatalogURI(command.Attr("path")) {
						used.addHCatalogHandler(address)
					}
				}
			}
		}
	}
}

// checkFeatures has a finding for each kind of optional feature that source uses.
func checkFeatures(source *release.Release, server serverSettings) []Finding {
	used := findUsedFeatures(source)
	const (
		credentialKey = "oozie.credentials.credentialclasses"
		handlerKey    = "oozie.service.URIHandlerService.uri.handlers"
		executorKey   = "oozie.service.ActionService.executor.ext.classes"
		serviceKey    = "oozie.services.ext"
		listenerKey   = "oozie.service.EventHandlerService.event.listeners"
	)
	credentialTypes := []string{"hdfs", "yarnRM", "jhs"} // Oozie 5 always has these.
	for mapping := range strings.SplitSeq(server[credentialKey], ",") {
		credentialType, _, _ := strings.Cut(mapping, "=")
		credentialTypes = append(credentialTypes, strings.TrimSpace(credentialType))
	}
	// A class's name is all that the server reports, and a site's subclass is assumed to contain that of Oozie's.
	hasClass := func(keys ...string) func(string) bool {
		return func(name string) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(server[key], name) })
		}
	}
	hasService := hasClass("oozie.services", serviceKey)
	executors := strings.ToLower(server["oozie.service.ActionService.executor.classes"] + server[executorKey])
	hasExecutor := func(actionType string) bool {
		return strings.Contains(executors, strings.ToLower(strings.ReplaceAll(actionType, "-", ""))+"actionexecutor")
	}
	actionStatus := Fault
	if strings.TrimSpace(server[executorKey]) != "" {
		actionStatus = Warning // The class of an extension can have any name.
	}
	return slices.Concat(
		used.actionTypes.checkSupport("action types", hasExecutor, actionStatus, "an executor", executorKey),
		used.credentialTypes.checkSupport("credential types", func(name string) bool {
			return slices.Contains(credentialTypes, name)
		}, Fault, "a class", credentialKey),
		used.uriHandlers.checkSupport("URI handlers", hasClass(handlerKey), Fault, "it", handlerKey),
		used.hcatServices.checkSupport("HCatalog", hasService, Fault, "each", serviceKey),
		used.slaServices.checkSupport("SLA", hasService, Fault, "EventHandlerService and SLAService", serviceKey),
		// A site may deliver alerts through another listener.
		used.slaListeners.checkSupport("SLA alerts", hasClass(listenerKey), Warning, "it", listenerKey),
	)
}

// checkSupport returns no finding if the project uses no feature of this kind. The remedy is to add item to the
// server's key.
func (u featureUses) checkSupport(
	subject string, isPresent func(string) bool, status CheckStatus, item, key string,
) []Finding {
	names := slices.Sorted(maps.Keys(u))
	var missing []string
	for _, name := range names {
		if !isPresent(name) {
			missing = append(missing, fmt.Sprintf("%s, which %s needs", name, u[name]))
		}
	}
	switch {
	case len(names) == 0:
		return nil
	case len(missing) == 0:
		return []Finding{{subject, Healthy, strings.Join(names, ", ")}}
	default:
		return []Finding{{subject, status, fmt.Sprintf("the server lacks %s; have the site add %s to %s",
			strings.Join(missing, "; "), item, key)}}
	}
}
