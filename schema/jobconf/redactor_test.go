package jobconf

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestIsSecret(t *testing.T) {
	for property, expected := range map[[2]string]bool{
		{"db.password", "x"}: true, {"dbPass", "x"}: true, {"mysql_pwd", "x"}: true, {"apiToken", "x"}: true,
		{"fs.s3a.secret.key", "x"}: true, {"fs.s3a.access.key", "x"}: true, {"fs.s3n.awsSecretAccessKey", "x"}: true,
		{"howdah.secret.1.key_file", "x"}: true, {"db.password", "${'x'}"}: true, {"db.password", "$ecret"}: true,
		{"url", "jdbc:mysql://h/d?password=x"}: true, {"url", "ftp://u:x@h/"}: true, {"args", "--password x"}: true,
		{"db.password", "${other}"}: false, {"db.password", "${wf:conf('a.b')}"}: false, {"db.password", ""}: false,
		{"passwordFile", "/x"}: false, {"password.alias", "x"}: false, {"bypass", "x"}: false, {"secretary", "x"}: false,
		{"cancel.delegation.token", "false"}: false, {"url", "jdbc:mysql://h:3306/d?password=${p}"}: false,
		{"args", "--password-file /x"}: false, {"subject", "password reset"}: false,
	} {
		if IsSecret(property[0], property[1]) != expected {
			t.Errorf("IsSecret(%q, %q): expected %t", property[0], property[1], expected)
		}
	}
}

// In each template, «» encloses exactly the text that must be replaced.
func TestRedactFile(t *testing.T) {
	for name, templates := range map[string][]string{
		"job.properties": {
			"a=1\ndb.password=«two words; #&x=y»\nb=2\n", "db.password : «x»\r\nb=2", "  db.password «x y»\n",
			"db.password=«one\\\n   two\\\r\n three»\nb=2", "# db.password=«old»\n! db.password «older»\n",
			"db.pass\\\n  word=«x»\n", "db.pass\\u0077ord=«x»\n", "db.password=«$ecret»\n", "pin=«1234»\n",
			"db.password=${a}\na=${b}\nb=«x»\nc=1\n", "url=jdbc:mysql://h/d?user=u&password=«a&b»&ssl=true\n",
			"url=jdbc:sqlserver://h;password=«x»;database=d\n", "url=ftp://u:«p@ss»@h/a@b\n",
			"url=jdbc:oracle:thin:u/«x»@h:1521\n",
			"opts=-Dpin=«1» -Ddb.password=«x» -Xmx1g\n", "import\n--password\n«x»\n--table\n",
			"machine h login u password «x»\n",
			"# The password is in the vault\npassword.file=/x\ndb.password=\nnext=1\n",
			"nameNode=hdfs://h:8020/user/a@b\n",
		},
		"workflow.xml": {
			"<property><name>db.password</name><value>«a &amp; b»</value></property><property><name>a</name><value>1</value></property>",
			"<property>\n <value>«x»</value>\n <name>\n db.password\n </name>\n</property><property><value>1</value></property>",
			"<property><name>pin</name><description>d</description><value>«<![CDATA[a<b]]>»</value></property>",
			`<property name="db.password" value="«x y»"/>`, "<password>«x\ny»</password>", "<h:password>«x»</h:password>",
			"<command>import --password «x» --table t</command>",
			"<command>import --password '«x y»' --table t</command>",
			"<arg>--password</arg>\n  <arg>«x y»</arg><arg>t</arg>", "<arg>--password=«x y»</arg>",
			"<env-var>DB_PASSWORD=«x y»</env-var>", "<jdbc-url>jdbc:hive2://h/d;password=«x»</jdbc-url>",
			"<arg>jdbc:mysql://h/d?password=«x»&amp;user=u</arg>", `<a url="jdbc:x://h?password=«x»"/>`,
			"<spark-opts>--conf a.DB_PASSWORD=«x y» --conf=b_c.secret=«z w»</spark-opts>",
			`<spark-opts>--conf a.password="«x y»" --conf b.password=${p} --name a b</spark-opts>`,
			"<argument>spark-submit --conf a.password=«x» app.jar --day 1</argument>",
			"&lt;password&gt;«x»&lt;/password&gt;",
			"<password>${password}</password><arg>--password-file</arg><arg>/x</arg>",
			`<pin>1</pin><move to="a" pin="/b"/><property name="pin" value="«1»"/>`,
			`<action name="get-token"><ok to="rotate-password"/><error to="fail"/></action>`,
		},
		"load.sh": {
			"export DB_PASSWORD='«x y»'\nrun\n", "PGPASSWORD=«x psql»\n", "env PGPASSWORD=«x» psql\n",
			"sqoop --password \\\n  «x» --table t\n",
			"mysql -u u -p«x» d\nmkdir -p d\n", "beeline -u url \\\n -p «x» -e q\n", "curl -s -u u:«x» url\n",
			"sshpass -p «x» ssh h\n",
			"beeline -u \"jdbc:hive2://h/d;password=«x»\" -n u -p «y»\n", "curl -H 'X-Api-Key: «x»' -u u:«y» url\n",
			"aws configure set aws_secret_access_key «x»\n", "setenv DB_PASSWORD «x»\n",
			"wget 'https://h/c?sv=1&sig=«abcdefghijklmnop%3D»&se=2'\n",
			"curl -H 'Authorization: Bearer «abcdefghijklmnopqrstuvwxyz»'\n", "x=«literal»\nrun --password \"$x\"\n",
			"PASSWORD=$(cat file)\nTOKEN=$1\nrun --password $PASSWORD\n", "run ${PASSWORD:«-x}»\n",
			"-----BEGIN RSA PRIVATE KEY-----\n«abc\ndef»\n-----END RSA PRIVATE KEY-----\n",
		},
		"load.py": {`connect(user="u", password="«x y»")`, `conf.set("fs.s3a.secret.key", "«x»")`,
			"token = read_token()\n", `run(["--password", "«x»"])`},
		"load.hql": {"SET fs.s3a.secret.key=«x;»\n", "CREATE USER u IDENTIFIED BY '«x»';",
			"CREATE TABLE t (\n password string\n)"},
		"main.hcl": {`param "token" { default = "«x»" }`, `args = ["--password", param.p]`,
			`env = { "db.password" = "«x»" }`},
		"a.json": {`{"user": "u", "password": "«x\"y»", "a": 1}`, `{"name": "token", "value": "«x»"}`},
		"a.yaml": {"db:\n  password: «x y»\n  user: u\n", "password: |\n  «x\n  y»\nuser: u\n"},
	} {
		for _, template := range templates {
			var text, expected string
			for i, part := range strings.Split(strings.ReplaceAll(template, "»", "«"), "«") {
				text += part
				if i%2 == 1 {
					part = Masked
				}
				expected += part
			}
			var r Redactor
			r.AddKeys("pin")
			if actual := r.RedactFile(name, text); actual != expected {
				t.Errorf("%s: %q\nactual   %q\nexpected %q", name, text, actual, expected)
			}
		}
	}
}

func TestRedactEncodedValues(t *testing.T) {
	encoders := []func(string) string{
		html.EscapeString, url.QueryEscape, url.PathEscape,
		strings.NewReplacer("&", "&amp;", "ä", "&auml;", "€", "&euro;", "😀", "&#128512;", "\n", "&#xA;").Replace,
		strings.NewReplacer("\n", "\r\n").Replace,
		func(s string) string { return strings.NewReplacer("+", `\x20`, "%", `\x`).Replace(url.QueryEscape(s)) },
		func(s string) string {
			data, _ := json.Marshal(s)
			return string(data[1 : len(data)-1])
		},
		func(s string) (encoded string) {
			for _, unit := range utf16.Encode([]rune(s)) {
				if unit > '~' {
					encoded += fmt.Sprintf(`\u%04X`, unit)
				} else {
					encoded += strings.NewReplacer(`\`, `\\`, "=", `\=`, " ", `\ `, "\n", `\n`).
						Replace(string(rune(unit)))
				}
			}
			return encoded
		},
	}
	alphabet := []rune("an4 1+%&<\"'\\=;ä€😀\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		secret := "S"
		for range random.IntN(8) {
			secret += string(alphabet[random.IntN(len(alphabet))])
		}
		secret += "Z"
		encoded := secret
		for range random.IntN(3) {
			encoded = encoders[random.IntN(len(encoders))](encoded)
		}
		var r Redactor
		r.AddValues(secret)
		if actual := r.Redact("a&amp;b /" + encoded + "/ c%20d"); actual != "a&amp;b /"+Masked+"/ c%20d" {
			t.Fatalf("secret %q encoded as %q: %q", secret, encoded, actual)
		}
	}
}

func TestAddProperties(t *testing.T) {
	var r Redactor
	r.AddProperties(map[string]string{
		SensitiveKeysProperty: "pin", "pin": "one", "db.password": "${indirect}", "indirect": "two", "queue": "etl",
		MemberSecretPrefix + "1.dir": "three", "url": "jdbc:x://h?password=Four-4", "cancel.token": "false",
	})
	expected := strings.Repeat(Masked+" ", 4) + "etl false"
	if actual := r.Redact("one two three Four-4 etl false"); actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	err := r.RedactError(fmt.Errorf("one: %w", fs.ErrNotExist))
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), Masked) {
		t.Errorf("RedactError returned %v", err)
	}
}

func TestRedactRandomText(t *testing.T) {
	fragments := strings.Split("password|--password|=|:| |\n|\\|\"|'|<|>|</|<name>|</name>|<value>|${|}|&amp;|%4|1|://|@|x|ä|\r|+|#", "|")
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		var text string
		for range random.IntN(10) {
			text += fragments[random.IntN(len(fragments))]
		}
		var r Redactor
		r.AddValues("Secret-1")
		text = strings.Replace(text, "x", "Secret-1", 1)
		scanned, cut := r.ScanFile("job.properties", text), random.IntN(len(text)+1)
		if excerpts := scanned.Slice(0, cut) + scanned.Slice(cut, len(text)); strings.Contains(excerpts, "Secret-1") {
			t.Fatalf("%q cut at %d: %q", text, cut, excerpts)
		}
	}
}

func TestNumberedMarkers(t *testing.T) {
	r := Redactor{Numbered: true}
	actual := r.Redact("password=a\npassword=b\ntoken=a\n")
	if expected := "password=(sensitive #1)\npassword=(sensitive #2)\ntoken=(sensitive #1)\n"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
