# One run does it all, since a tag that GITHUB_TOKEN pushes starts no other workflow.
name: Release

on:
  workflow_dispatch:
    inputs:
      package:
        description: A package's name or folder, or a glob. * takes all that have something to release
        required: true
        default: "*"
      version:
        description: A version, or patch, minor or major. Empty takes the least bump that fits
        required: false
      accept-breaking:
        description: Take a version that is too small a bump for what has changed
        type: boolean
        default: false

permissions: {}

jobs:
  queue:
    name: Wait for earlier releases # A concurrency group would cancel all waiting runs but the newest.
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      actions: read # Lists this workflow's runs.
    steps:
      - name: Wait
        env:
          GH_TOKEN: ${{ github.token }}
          EARLIER: >-
            [.workflow_runs[]
            | select(.name == env.GITHUB_WORKFLOW and .status != "completed" and .id < (env.GITHUB_RUN_ID | tonumber))]
            | length
        run: |
          while true; do
            count=$(gh api "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/runs?event=workflow_dispatch&per_page=100" --jq "$EARLIER")
            if [ "$count" = 0 ]; then break; fi
            echo "Earlier releases that are not done: $count"
            sleep 20
          done

  stage:
    name: Check, build and tag # Runs the package's code, so it cannot write.
    needs: queue
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }} # The branch as it is now, after any earlier release.
          fetch-depth: 0
          submodules: recursive # Their files ship.
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install nox and actionlint
        run: python -m pip install nox ".[actionlint]"
      - name: Stage the release
        env:
          GH_TOKEN: ${{ github.token }}
          PACKAGE: ${{ inputs.package }}
          VERSION: ${{ inputs.version }}
          ACCEPT: ${{ inputs.accept-breaking && '--accept-breaking' || '' }}
        run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          nox -s release -- "$PACKAGE" ${VERSION:+"$VERSION"} ${ACCEPT:+"$ACCEPT"} --stage "$RUNNER_TEMP/release"
          cat "$RUNNER_TEMP/release/notes.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: release
          path: ${{ runner.temp }}/release
          if-no-files-found: error

  publish:
    name: Push and publish # Can write, so it runs none of the package's code.
    needs: stage
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: release # Give it reviewers to have each release approved first.
    permissions:
      contents: write # Pushes the branch and the tag, and creates the release.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }} # The branch as it is now, after any earlier release.
          fetch-depth: 0
          submodules: recursive # Their files ship.
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Install plugfam
        run: python -m pip install .
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
          path: ${{ runner.temp }}/release
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          plugfam publish --from "$RUNNER_TEMP/release"
