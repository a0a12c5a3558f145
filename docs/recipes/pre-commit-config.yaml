# Save as .pre-commit-config.yaml. It requires howdah on the PATH, and no cluster.
repos:
  - repo: local
    hooks:
      - id: howdah-fmt
        name: howdah fmt
        language: system
        files: \.hcl$
        entry: howdah fmt
      - id: howdah-validate
        name: howdah validate
        language: system
        files: ^pipelines/
        pass_filenames: false
        entry: howdah -C pipelines validate --target prod
      - id: howdah-test
        name: howdah test
        language: system
        files: ^pipelines/
        pass_filenames: false
        entry: howdah -C pipelines test --target prod
