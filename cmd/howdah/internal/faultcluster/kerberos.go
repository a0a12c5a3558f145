package faultcluster

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
)

// Realm is the KDC's realm.
const Realm = "EXAMPLE.ORG"

// KDC is a running Kerberos server, Apache Kerby.
type KDC struct {
	jvm *JVM
	// Conf is a krb5.conf, for KRB5_CONFIG or java.security.krb5.conf.
	Conf    string
	keytabs map[string]string
}

// KDC starts the Kerberos server.
func (j *JVM) KDC() *KDC {
	j.t.Helper()
	port := j.findFreePort()
	j.sendCommand("kdc", Realm, port)
	// These are the settings of RHEL 9.
	conf := j.writeFile("krb5.conf", fmt.Sprintf(`[libdefaults]
  default_realm = %[1]s
  udp_preference_limit = 1
  dns_canonicalize_hostname = fallback
  qualify_shortname = ""
  default_ccache_name = KCM:
[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]s
  }
`, Realm, port))
	return &KDC{jvm: j, Conf: conf, keytabs: map[string]string{}}
}

// Keytab returns the keytab of a principal such as "alice" or "HTTP/localhost", which it creates if necessary.
func (k *KDC) Keytab(principal string) string {
	k.jvm.t.Helper()
	if k.keytabs[principal] == "" {
		k.keytabs[principal] = filepath.Join(k.jvm.dir, strings.ReplaceAll(principal, "/", "_")+".keytab")
		k.jvm.sendCommand("principal", principal+"@"+Realm, k.keytabs[principal])
	}
	return k.keytabs[principal]
}

// Kinit returns a ticket cache for a principal, for KRB5CCNAME.
func (k *KDC) Kinit(principal string) string {
	k.jvm.t.Helper()
	cache := k.Keytab(principal) + ".cache"
	k.jvm.sendCommand("kinit", principal+"@"+Realm, k.Keytab(principal), cache)
	return cache
}

// SecureHDFS starts an HDFS that requires Kerberos, encrypts data in transit and serves WebHDFS only over TLS. It
// replaces any earlier one. rpcProtection is omitted from ConfDir, as in an incomplete client configuration.
func (k *KDC) SecureHDFS(rpcProtection string) *HDFS {
	j := k.jvm
	j.t.Helper()
	const password = "changeit"
	keys, certificate := filepath.Join(j.dir, "keys.jks"), filepath.Join(j.dir, "ca.pem")
	if k.keytabs["hdfs/localhost"] == "" {
		store := []string{"-alias", "localhost", "-keystore", keys, "-storepass", password}
		j.runProcess(j.getToolPath("keytool"), append([]string{
			"-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", "san=dns:localhost,ip:127.0.0.1",
			"-keypass", password,
		}, store...)...)
		j.runProcess(j.getToolPath("keytool"), append([]string{"-exportcert", "-rfc", "-file", certificate}, store...)...)
		j.writeConfiguration("ssl-server.xml", map[string]string{
			"ssl.server.keystore.location": keys, "ssl.server.keystore.password": password,
			"ssl.server.keystore.keypassword": password,
		})
	}
	client := map[string]string{
		"hadoop.security.authentication": "kerberos", "dfs.data.transfer.protection": "privacy",
		"dfs.namenode.kerberos.principal": "hdfs/_HOST@" + Realm,
	}
	server := maps.Clone(client)
	maps.Copy(server, map[string]string{
		"hadoop.rpc.protection": rpcProtection, "dfs.block.access.token.enable": "true",
		"dfs.http.policy": "HTTPS_ONLY", "dfs.namenode.https-address": "localhost:0",
		"dfs.datanode.https.address": "localhost:0",
		"dfs.namenode.keytab.file":   k.Keytab("hdfs/localhost"), "dfs.datanode.keytab.file": k.Keytab("hdfs/localhost"),
		"dfs.datanode.kerberos.principal":                  "hdfs/localhost@" + Realm,
		"dfs.web.authentication.kerberos.principal":        "HTTP/localhost@" + Realm,
		"dfs.web.authentication.kerberos.keytab":           k.Keytab("HTTP/localhost"),
		"hadoop.http.filter.initializers":                  "org.apache.hadoop.security.AuthenticationFilterInitializer",
		"hadoop.http.authentication.type":                  "kerberos",
		"hadoop.http.authentication.signature.secret.file": j.writeFile("secret", password),
		"hadoop.http.authentication.kerberos.principal":    "HTTP/localhost@" + Realm,
		"hadoop.http.authentication.kerberos.keytab":       k.Keytab("HTTP/localhost"),
	})
	ports := j.startHDFS(1, 1, server)
	site := j.writeConfiguration("conf/core-site.xml", client)
	maps.Copy(client, map[string]string{
		"hadoop.rpc.protection": rpcProtection, "dfs.http.policy": "HTTPS_ONLY",
		"dfs.namenode.https-address": "0.0.0.0:" + ports[1],
	})
	return &HDFS{
		jvm: j, URI: "hdfs://localhost:" + ports[0], WebHDFS: "https://localhost:" + ports[1],
		ConfDir: filepath.Dir(site), CAFile: certificate,
		CompleteConfDir: filepath.Dir(j.writeConfiguration("complete-conf/hdfs-site.xml", client)),
	}
}
