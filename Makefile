GO ?= go
GO_TEST ?= $(GO) test
PREFIX ?= /usr/local
# A tagged commit has the tag's version; any other has the version declared in the source.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null))
BUILD = $(GO) build -trimpath -ldflags '-s -w $(if $(VERSION),-X main.version=$(VERSION))'
export CGO_ENABLED = 0

.PHONY: build install dist demo test test-model lint fuzz docs picture clean

build:
	$(BUILD) -o bin/howdah ./cmd/howdah

install: build
	for dir in bin share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d; do mkdir -p "$(DESTDIR)$(PREFIX)/$$dir"; done
	install -m 755 bin/howdah "$(DESTDIR)$(PREFIX)/bin/howdah"
	bin/howdah completion bash >"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/howdah"
	bin/howdah completion zsh >"$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_howdah"
	bin/howdah completion fish >"$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/howdah.fish"

dist: build
	.ci/dist $(BUILD)

# Plans and applies an example on the local target.
demo: build
	rm -rf bin/demo
	bin/howdah init bin/demo --example wordcount
	bin/howdah -C bin/demo plan --out plan.out
	bin/howdah -C bin/demo apply plan.out
	bin/howdah -C bin/demo plan

test:
	$(GO_TEST) ./...

# Random sequences of operations on schedules, on a simulated server. `make test` runs the first 100.
SEQUENCES ?= 500
test-model:
	$(GO_TEST) -count=1 -timeout 0 ./cmd/howdah/internal/modeltest -sequences $(SEQUENCES)

lint:
	golangci-lint run ./...

fuzz:
	$(GO) test ./schema/el -run '^$$' -fuzz FuzzParse -fuzztime 1m -fuzzminimizetime 1s

docs:
	$(GO) test ./cmd/howdah/internal/command -run TestGeneratedPagesAreCurrent -update

picture: build
	npm install --silent --no-save --prefix bin/render marked mermaid github-markdown-css playwright-core
	bin/howdah -C testdata/review/after plan --against ../before --format markdown | node testdata/review/render.mjs "$(CURDIR)/bin/render/node_modules" docs/images/plan.png

clean:
	rm -rf bin dist

include testdata/cluster/cluster.mk
include cmd/howdah/internal/bench/bench.mk
