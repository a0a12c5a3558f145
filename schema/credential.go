package schema

// CredentialType describes the properties that one of Oozie's credential classes reads.
type CredentialType struct {
	// RequiredProperties lists each required property by its alternative names.
	RequiredProperties [][]string
	// ServerFile, if not empty, is the file on the Oozie server that provides the properties a credential omits.
	ServerFile string
}

// CredentialTypes has Oozie's own credential classes, by the type names under which sites register them.
var CredentialTypes = map[string]CredentialType{
	"hbase": {ServerFile: "hbase-site.xml", RequiredProperties: [][]string{
		{"hbase.zookeeper.quorum"}, {"hbase.regionserver.kerberos.principal"},
	}},
	"hcat": {ServerFile: "hive-site.xml", RequiredProperties: [][]string{
		{"hcat.metastore.uri", "hive.metastore.uris"}, {"hcat.metastore.principal", "hive.metastore.kerberos.principal"},
	}},
	"hive2": {RequiredProperties: [][]string{{"hive2.jdbc.url"}, {"hive2.server.principal"}}},
}
