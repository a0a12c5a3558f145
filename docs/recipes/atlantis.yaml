# Save as atlantis.yaml. The server requires howdah. Its repos.yaml must give this repository
# `allowed_overrides: [workflow]` and `allow_custom_workflows: true`, or else contain the workflow itself; it should
# also set `apply_requirements: [approved, undiverged]`.
version: 3
projects:
  - name: pipelines
    dir: pipelines
    workflow: howdah
    autoplan:
      # The patterns are relative to dir. Add the sources of your jars, such as "../src/**/*".
      when_modified: ["**/*"]
workflows:
  howdah:
    plan:
      steps:
        - run: howdah test --target prod
        - run: howdah plan --target prod --out "$PLANFILE"
    apply:
      steps:
        - run: howdah apply "$PLANFILE" --lock-timeout 10m
