package action

import (
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

func writeHive2(w *writer) {
	url := w.requireNonEmpty("jdbc_url")
	if text, known := url.Static(); known && !strings.HasPrefix(text, "jdbc:") {
		w.Errorf(url.Range, diag.InvalidValue, "jdbc_url looks like jdbc:hive2://host:10000/default.")
	}
	w.addSetting("jdbc_url", url)
	w.addLeaves("password", w.requireNonEmpty("password"))
	w.writeStatements("hive2")
	// The query runs in HiveServer2, which never sees the action's configuration.
	if queue := w.getQueue(); queue.IsSet() {
		for _, key := range []string{"mapreduce.job.queuename=", "tez.queue.name="} {
			w.addSetting("args", model.NewText("--hiveconf", queue.Range), queue.With(el.Text(key), queue.Expr))
		}
	}
	w.addSetting("args", w.readToolArgs("-u", "-n", "-p", "-d", "-e", "-f", "-a", "--help")...)
}
