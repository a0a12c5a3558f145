package jobs

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/store/local"
)

func TestPrintRedactsTheJobsSecrets(t *testing.T) {
	service := newTestService(t, func(w http.ResponseWriter, _ *http.Request) {
		err := json.NewEncoder(w).Encode(map[string]string{"id": "1-x-W", "status": "SUCCEEDED", "conf": `<configuration>
			<property><name>output</name><value>/counts</value></property>
			<property><name>oozie.howdah.sensitive</name><value>pin</value></property>
			<property><name>pin</name><value>s3&amp;cret</value></property>
		</configuration>`})
		if err != nil {
			t.Error(err)
		}
	})
	dir := t.TempDir()
	service.Cluster = local.New(dir)
	requireNoError(t, os.Mkdir(filepath.Join(dir, "counts"), 0o700))
	for name, text := range map[string]string{"part-0": "s3&cret\t1\npassword\t2\n",
		"part-1": "ftp://u:hunter2@host\n"} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, "counts", name), []byte(text), 0o600))
	}
	output, err := service.Output(t.Context(), "1-x-W")
	requireNoError(t, err)
	var printed strings.Builder
	requireNoError(t, service.Print(t.Context(), output, &printed))
	if expected := "(sensitive)\t1\npassword\t2\nftp://u:(sensitive)@host\n"; printed.String() != expected {
		t.Errorf("got %q, expected %q", printed.String(), expected)
	}
}
