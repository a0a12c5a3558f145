# Save as .gitlab-ci.yml. It requires howdah on a runner that can reach the cluster, and GitLab 16.11 for `access`.
# A merge request shows its plan; the default branch plans again, and applies that plan when someone starts the job.
stages: [plan, apply]

variables:
  PROJECT: pipelines
  HOWDAH_TARGET: prod

plan:
  stage: plan
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - howdah -C "$PROJECT" fmt --check
    - howdah -C "$PROJECT" test --junit-xml "$CI_PROJECT_DIR/howdah-tests.xml"
    - howdah -C "$PROJECT" plan --out "$CI_PROJECT_DIR/plan.out"
    - howdah show plan.out --format markdown --max-size 1000000 > plan.md
  artifacts:
    expose_as: Howdah plan
    paths: [plan.md, plan.out]
    access: developer
    reports:
      junit: howdah-tests.xml

apply:
  stage: apply
  needs: [plan]
  resource_group: howdah-apply
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
  script:
    - howdah apply plan.out --lock-timeout 10m
