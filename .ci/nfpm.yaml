name: howdah
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The Howdah maintainers
homepage: https://github.com/howdah-hcl/howdah
description: Compiles HCL to Apache Oozie applications, and deploys them with plan and apply
contents:
  - {src: "${STAGE}/howdah", dst: /usr/bin/howdah, expand: true}
  - {src: "${STAGE}/docs", dst: /usr/share/doc/howdah/docs, type: tree, expand: true}
  - {src: README.md, dst: /usr/share/doc/howdah/README.md}
  - {src: CHANGELOG.md, dst: /usr/share/doc/howdah/CHANGELOG.md}
  - {src: dist/stage/completions/howdah.bash, dst: /usr/share/bash-completion/completions/howdah}
  - {src: dist/stage/completions/howdah.fish, dst: /usr/share/fish/vendor_completions.d/howdah.fish}
  - {src: dist/stage/completions/howdah.zsh, dst: /usr/share/zsh/vendor-completions/_howdah, packager: deb}
  - {src: dist/stage/completions/howdah.zsh, dst: /usr/share/zsh/site-functions/_howdah, packager: rpm}
