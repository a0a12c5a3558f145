version: "2"
run:
  tests: true
  build-tags: [cluster]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, wastedassign]
  settings:
    depguard:
      # The import rules of docs/architecture.md. A package name also matches its subpackages.
      rules:
        schema:
          files: ["${config-path}/schema/**", "!$test"]
          deny:
            - { pkg: github.com/howdah-hcl/howdah/cmd, desc: schema imports no other layer }
            - { pkg: github.com/howdah-hcl/howdah/compiler, desc: schema imports no other layer }
            - { pkg: github.com/howdah-hcl/howdah/targets, desc: schema imports no other layer }
        compiler:
          files: ["${config-path}/compiler/**", "!$test"]
          deny:
            - { pkg: github.com/howdah-hcl/howdah/cmd, desc: compiler imports only schema }
            - { pkg: github.com/howdah-hcl/howdah/targets, desc: compiler imports only schema }
        targets:
          files: ["${config-path}/targets/**", "!$test"]
          deny:
            - { pkg: github.com/howdah-hcl/howdah/cmd, desc: targets imports only schema }
            - { pkg: github.com/howdah-hcl/howdah/compiler, desc: targets imports only schema }
        file-access:
          files:
            - "${config-path}/compiler/**"
            - "!$test"
            - "!**/compiler/source/*.go"
            # The importer writes the new project.
            - "!**/compiler/importer/files.go"
            # This file calls only os.SameFile, which accesses no file.
            - "!**/compiler/importer/discovery/walk.go"
          deny:
            - { pkg: os, desc: the compiler accesses files through compiler/source }
        flags:
          files: [$all, "!**/cmd/howdah/internal/command/*.go"]
          deny:
            - { pkg: github.com/urfave/cli, desc: only the command package parses the command line }
        testdata:
          files: [$all]
          deny:
            - { pkg: github.com/howdah-hcl/howdah/testdata, desc: ./... does not build or vet testdata }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
