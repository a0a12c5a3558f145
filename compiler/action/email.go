package action

import (
	"net/mail"
	"strings"
	"unicode"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

// normalizeEmail names the charset if the body may need one. Without it, all but ASCII arrives as question marks.
func normalizeEmail(w *writer) {
	body, known := w.block.Value("body").Static()
	if known && !strings.ContainsFunc(body, func(r rune) bool { return r > unicode.MaxASCII }) {
		return
	}
	contentType := w.block.Value("content_type")
	if !contentType.IsSet() {
		contentType = model.NewText("text/plain", w.block.Range)
	}
	if text := contentType.String(); text != "" && !strings.Contains(strings.ToLower(text), "charset") {
		w.replaceValue("content_type", contentType.With(contentType.Expr, el.Text("; charset=UTF-8")))
	}
}

func writeEmail(w *writer) {
	if w.block.HasValid("to") && len(w.block.List("to")) == 0 {
		w.Errorf(w.block.RangeOf("to"), diag.EmptyValue, "A mail needs at least one address (EM001).")
	}
	for _, name := range []string{"to", "cc", "bcc"} {
		for _, address := range w.block.List(name) {
			text, known := address.Static()
			if _, err := mail.ParseAddressList(text); known && err != nil {
				w.Errorf(address.Range, diag.InvalidAddress,
					"%q is not a mail address such as oncall@example.org, so the action would fail (EM004).", text)
			}
		}
		w.addLeaves(name, model.Join(w.block.List(name), ","))
	}
	subject := w.block.Value("subject").Trimmed()
	w.context.Restrict(subject, forbidCharacters("\r\n", "a subject is one line"))
	w.addLeaves("subject", subject)
	w.addLeaves("body", w.block.Value("body").Trimmed())
	w.addLeaves("content_type", w.requireNonEmpty("content_type"))
	var attachments []model.Value
	for _, path := range w.block.List("attachments") {
		w.context.Restrict(path, forbidCharacters(", ", "Oozie splits attachments at commas, and parses each as a URI"))
		attachments = append(attachments, w.buildFullURI(path))
	}
	w.addSetting("attachments", model.Join(attachments, ","))
}
