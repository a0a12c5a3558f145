package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/siteconf"
)

func writeConfDir(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func formatSiteXML(pairs ...string) string {
	text := "<configuration>"
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	return text + "</configuration>"
}

func TestConfigurationWithIncludesAndVariables(t *testing.T) {
	t.Setenv("SECOND_HOST", "nn2")
	dir := writeConfDir(t, map[string]string{
		"core-site.xml": "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n<?xml-stylesheet type=\"text/xsl\" href=\"configuration.xsl\"?>\r\n" + `
			<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			  <property><name> fs.defaultFS </name><value>
			    hdfs://${service}
			  </value><description>caf` + "\xe9" + `</description></property>
			  <property><name>domain</name><value>example.org</value><final>true</final></property>
			  <xi:include href="service.xml"/>
			  <xi:include href="absent.xml"><xi:fallback><property name="port" value="9000"/></xi:fallback></xi:include>
			</configuration>`,
		"service.xml": "\ufeff" + formatSiteXML("service", "prod"),
		"hdfs-site.xml": formatSiteXML("domain", "ignored.org", "dfs.ha.namenodes.prod", "a,\n b",
			"dfs.namenode.rpc-address.prod.a", "nn1.${domain}:${port}", "dfs.namenode.rpc-address.prod.b",
			"${env.SECOND_HOST}.${env.UNSET_DOMAIN:-example.org}",
			"dfs.namenode.rpc-address.single", "one:8021", "dfs.ha.namenodes.half", "a",
			"fs.viewfs.mounttable.all.link./apps", "hdfs://prod/apps"),
	})
	for root, expected := range map[string]string{
		"hdfs://prod/apps":    "[nn1.example.org:9000 nn2.example.org:8020]",
		"hdfs:///apps":        "[nn1.example.org:9000 nn2.example.org:8020]",
		"hdfs://single/apps":  "[one:8021]",
		"hdfs://host/apps":    "[host:8020]",
		"hdfs://[::1]:1/apps": "[[::1]:1]",
		"hdfs://half/apps":    "dfs.namenode.rpc-address.half.a",
		"hdfs://all/apps":     "viewfs mount table",
	} {
		s, err := NewWithConf(&release.Target{Root: root, User: "u"}, dir)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(s.pool.options.Addresses)
		}
		if !strings.Contains(got, expected) {
			t.Errorf("root %s: got %s, expected %s", root, got, expected)
		}
	}
}

func TestUnusableConfiguration(t *testing.T) {
	kerberos := []string{"fs.defaultFS", "hdfs://host", "hadoop.security.authentication", " Kerberos "}
	for expected, text := range map[string]string{
		"contains neither core-site.xml":  "",
		"core-site.xml: XML syntax error": "<configuration><property>",
		"includes itself":                 `<configuration><include href="core-site.xml"/></configuration>`,
		"absent.xml":                      `<configuration><include href="absent.xml"/></configuration>`,
		`fs.defaultFS is "viewfs://all"`:  formatSiteXML("fs.defaultFS", "viewfs://all"),
		"dfs.namenode.kerberos.principal": formatSiteXML(kerberos...),
		"set webhdfs_url": formatSiteXML(append(kerberos, "hadoop.rpc.protection",
			"integrity, privacy")...),
	} {
		files := map[string]string{"core-site.xml": text}
		if text == "" {
			files = nil
		}
		if _, err := NewWithConf(&release.Target{Root: "hdfs:///apps", User: "u"},
			writeConfDir(t, files)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error containing %q", err, expected)
		}
	}
}

func TestTLSAddressesBelongToTheNameNodesOfTheRoot(t *testing.T) {
	var site strings.Builder
	for key, value := range map[string]string{
		"fs.defaultFS": "hdfs://nn-a", "dfs.http.policy": "HTTPS_ONLY", "dfs.namenode.https-address": "web-a:50470",
		"dfs.ha.namenodes.ha": "1,2,3", "dfs.namenode.rpc-address.ha.1": "nn-1", "dfs.namenode.rpc-address.ha.2": "nn-2",
		"dfs.namenode.rpc-address.ha.3": "nn-3", "dfs.namenode.https-address.ha.3": "web-3:1",
	} {
		fmt.Fprintf(&site, "<property><name>%s</name><value>%s</value></property>", key, value)
	}
	conf, err := siteconf.Load(writeConfDir(t, map[string]string{
		"core-site.xml": "<configuration>" + site.String() + "</configuration>",
	}))
	if err != nil {
		t.Fatal(err)
	}
	for authority, expected := range map[string]string{
		"":          "https://web-a:50470",
		"nn-a:8020": "https://web-a:50470",
		"nn-b":      "https://nn-b:50470",
		"ha":        "https://nn-1:50470 https://nn-2:50470 https://web-3:1",
	} {
		addresses, err := resolveTLSAddresses(conf, authority)
		if got := strings.Join(addresses, " "); err != nil || got != expected {
			t.Errorf("authority %q: got %q and %v, expected %q", authority, got, err, expected)
		}
	}
}
