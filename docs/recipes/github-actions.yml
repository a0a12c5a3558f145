# Save as .github/workflows/howdah.yml. It requires howdah, git and gh on a runner that can reach the cluster,
# and on the runner for forks, which must not be able to.
#
# A pull request can edit this file, so no condition here keeps a fork off the self-hosted runner. In the repository's
# Actions settings, require approval for all outside contributors, or disable workflows from forks.
# On GitHub Enterprise Server, use actions/upload-artifact@v3 and remove `overwrite`.
name: Howdah

on:
  pull_request:
  push:
    branches: [main]

env:
  PROJECT: pipelines
  HOWDAH_TARGET: prod
  # Every path that affects the plan, separated by spaces: add the sources and build files of your jars.
  # A push that changes none of them deploys nothing.
  PLAN_PATHS: pipelines

permissions:
  contents: read

jobs:
  plan:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - name: Check
        run: |
          howdah -C "$PROJECT" fmt --check
          howdah -C "$PROJECT" validate --format github
          howdah -C "$PROJECT" test
      - name: Plan
        id: plan
        run: |
          howdah -C "$PROJECT" plan --out "$RUNNER_TEMP/plan.out" --format markdown >"$RUNNER_TEMP/plan.md"
          # The plan is named after the content of PLAN_PATHS, so only a merge with the same content finds it.
          files=$(git ls-files --stage --error-unmatch -- $PLAN_PATHS)
          echo "name=plan-$HOWDAH_TARGET-$(git hash-object --stdin <<<"$files")" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ steps.plan.outputs.name }}
          path: ${{ runner.temp }}/plan.out
          overwrite: true
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PR: ${{ github.event.pull_request.number }}
        run: |
          MARKER=$(head -n 1 "$RUNNER_TEMP/plan.md")
          export MARKER
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$PR/comments" \
            --jq '.[] | select(.user.type == "Bot" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent -X PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" -F "body=@$RUNNER_TEMP/plan.md"
          else
            gh api --silent -X POST "repos/$GITHUB_REPOSITORY/issues/$PR/comments" -F "body=@$RUNNER_TEMP/plan.md"
          fi

  preview:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      # Install howdah here, from wherever you keep its archive.
      - name: Test
        run: howdah -C "$PROJECT" test
      - name: Compare with the base
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          mkdir -p "$RUNNER_TEMP/base/$PROJECT"
          howdah -C "$PROJECT" plan --against "$RUNNER_TEMP/base/$PROJECT" --format markdown >>"$GITHUB_STEP_SUMMARY"

  # This is a separate job so that an unrelated push does not replace a pending apply in its concurrency group.
  changes:
    if: github.event_name == 'push'
    runs-on: self-hosted
    outputs:
      changed: ${{ steps.compare.outputs.changed }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Compare with the previous push
        id: compare
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          git diff --quiet "$BEFORE" HEAD -- $PLAN_PATHS && changed=false || changed=true
          echo "changed=$changed" >>"$GITHUB_OUTPUT"

  apply:
    needs: changes
    if: needs.changes.outputs.changed == 'true'
    runs-on: self-hosted
    concurrency: howdah-apply
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v4
      - name: Apply the reviewed plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          files=$(git ls-files --stage --error-unmatch -- $PLAN_PATHS)
          name="plan-$HOWDAH_TARGET-$(git hash-object --stdin <<<"$files")"
          # A fork can upload an artifact of any name, so only this repository's runs count.
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=$name" \
            --jq '[.artifacts[] | select(.expired | not) | .workflow_run | select(.head_repository_id == .repository_id) | .id] | max // empty')
          if [ -z "$run" ]; then
            echo "::error::No pull request has planned these files. Open one that is up to date with main."
            exit 1
          fi
          gh run download "$run" --name "$name" --dir "$RUNNER_TEMP/reviewed"
          howdah -C "$PROJECT" apply "$RUNNER_TEMP/reviewed/plan.out" --lock-timeout 10m
