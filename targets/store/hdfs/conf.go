package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/siteconf"
)

// resolveNameNodes resolves the authority of an hdfs:// URI to RPC addresses.
func resolveNameNodes(c *siteconf.Conf, authority string) ([]string, error) {
	nameNodes, err := listNameNodes(c, authority)
	var addresses []string
	for _, nameNode := range nameNodes {
		addresses = append(addresses, nameNode.rpcAddress)
	}
	return addresses, err
}

// FindTLSAddresses returns the https:// address of each NameNode of the target's root, from Hadoop's configuration.
// It returns none if they do not serve TLS.
func FindTLSAddresses(target *release.Target) ([]string, error) {
	conf, err := siteconf.Load(os.Getenv("HADOOP_CONF_DIR"), "hdfs-site.xml")
	if err != nil {
		return nil, err
	}
	_, authority, _ := release.SplitURI(target.Root)
	return resolveTLSAddresses(conf, authority)
}

func resolveTLSAddresses(c *siteconf.Conf, authority string) (addresses []string, err error) {
	const key, defaultPort = "dfs.namenode.https-address", "9871"
	if !strings.Contains(strings.ToUpper(c.Get("dfs.http.policy")), "HTTPS") {
		return nil, nil
	}
	nameNodes, err := listNameNodes(c, authority)
	for _, nameNode := range nameNodes {
		suffixed := c.Get(key + nameNode.keySuffix)
		address := url.URL{Host: cmp.Or(suffixed, c.Get(key))}
		host := address.Hostname()
		// The host in the unsuffixed key is that of one NameNode, which may belong to another cluster.
		isOwnHost := suffixed != "" || len(nameNodes) == 1 && nameNode.rpcAddress == findDefaultRPCAddress(c)
		if !isOwnHost || host == "" || net.ParseIP(host).IsUnspecified() {
			host = (&url.URL{Host: nameNode.rpcAddress}).Hostname()
		}
		addresses = append(addresses, "https://"+net.JoinHostPort(host, cmp.Or(address.Port(), defaultPort)))
	}
	return addresses, err
}

// findDefaultRPCAddress returns the RPC address of the NameNode that the unsuffixed keys describe, or "".
func findDefaultRPCAddress(c *siteconf.Conf) string {
	if address := c.Get("dfs.namenode.rpc-address"); address != "" {
		return addDefaultPort(address)
	}
	if nameNodes, err := listNameNodes(c, ""); err == nil && len(nameNodes) == 1 {
		return nameNodes[0].rpcAddress
	}
	return ""
}

// nameNode is an RPC address, with the suffix of the keys of that NameNode's settings.
type nameNode struct{ rpcAddress, keySuffix string }

func listNameNodes(c *siteconf.Conf, authority string) ([]nameNode, error) {
	if authority == "" {
		defaultFS := cmp.Or(c.Get("fs.defaultFS"), c.Get("fs.default.name"))
		parsed, err := url.Parse(defaultFS)
		if err != nil || parsed.Scheme != "hdfs" || parsed.Host == "" {
			return nil, fmt.Errorf("the root has no NameNode address, and fs.defaultFS is %q; write the root as "+
				"hdfs://NAMESERVICE/path "+
				"(under viewfs, use the name service from the mount table)", defaultFS)
		}
		authority = parsed.Host
	}
	service := (&url.URL{Host: authority}).Hostname()
	var nameNodes []nameNode
	for _, id := range c.GetList("dfs.ha.namenodes." + service) {
		key := "dfs.namenode.rpc-address." + service + "." + id
		address := c.Get(key)
		if address == "" || strings.Contains(address, "${") {
			return nil, fmt.Errorf("the Hadoop configuration in %s has no address in %s (the value is %q)", c.Dir, key,
				address)
		}
		nameNodes = append(nameNodes, nameNode{addDefaultPort(address), "." + service + "." + id})
	}
	if len(nameNodes) > 0 {
		return nameNodes, nil
	}
	if c.HasKeyWithPrefix("fs.viewfs.mounttable." + service + ".link") {
		return nil, fmt.Errorf("%s is a viewfs mount table, which Howdah cannot resolve; write the root with the "+
			"underlying name service", service)
	}
	address := addDefaultPort(cmp.Or(c.Get("dfs.namenode.rpc-address."+service), authority))
	return []nameNode{{address, "." + service}}, nil
}

func addDefaultPort(address string) string {
	parsed := url.URL{Host: address}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "8020"))
}
