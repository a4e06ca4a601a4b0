name: compatcheck
description: Answer issues that show a known ML-stack failure, or check a lockfile for one.
branding:
  icon: check-circle
  color: green
inputs:
  lockfile:
    description: Check this lockfile, or the one in this folder, instead of answering an issue. Needs a checkout.
    default: ""
  python-version:
    description: The Python to select the lockfile's packages for.
    default: ""
  platform:
    description: The platform to select them for (linux, macos, windows or linux-aarch64).
    default: ""
  group:
    description: Dependency groups to select as well, separated by spaces, commas or line ends.
    default: ""
  no-default-groups:
    description: Leave out the groups, such as dev, that the tool installs unasked.
    default: "false"
  extra:
    description: Extras to select as well, separated by spaces, commas or line ends.
    default: ""
  environment:
    description: The environment of a pixi.lock to select.
    default: ""
  fail-on:
    description: The verdict on the lockfile at which the step fails (broken, at-risk or undecided).
    default: ""
  sarif:
    description: Also write the lockfile's report to this file as SARIF.
    default: ""
  dry-run:
    description: Log what the bot would do, and write nothing.
    default: "false"
  label:
    description: Keep this label on issues that have a finding.
    default: ""
  label-only:
    description: Label, and never comment.
    default: "false"
  ask:
    description: Ask for the one version that would settle a lead.
    default: "false"
  online:
    description: Let the bot read a library's releases from the package index, to find those that have a missing name.
    default: "false"
  data:
    description: A folder of the repository's own records. Needs a checkout.
    default: ""
  token:
    description: "A token with `issues: write`."
    default: ${{ github.token }}
  login:
    description: The account that the token acts as, if it is a GitHub App's.
    default: github-actions[bot]
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false
    # The job's own Python stays as it was, so each step here says where this one's shared library is.
    - id: install
      name: Install compatcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export LD_LIBRARY_PATH
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        "$PYTHON" -m venv "$RUNNER_TEMP/compatcheck"
        "$RUNNER_TEMP/compatcheck/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Answer the issue
      if: inputs.lockfile == ''
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        GITHUB_TOKEN: ${{ inputs.token }}
        DRY_RUN: ${{ inputs.dry-run }}
        LABEL: ${{ inputs.label }}
        LABEL_ONLY: ${{ inputs.label-only }}
        ASK: ${{ inputs.ask }}
        ONLINE: ${{ inputs.online }}
        DATA: ${{ inputs.data }}
        LOGIN: ${{ inputs.login }}
      run: |
        options=(--login "$LOGIN")
        if [ "$DRY_RUN" = true ]; then options+=(--dry-run); fi
        if [ "$LABEL_ONLY" = true ]; then options+=(--label-only); fi
        if [ "$ASK" = true ]; then options+=(--ask); fi
        if [ "$ONLINE" = true ]; then options+=(--online); fi
        "$RUNNER_TEMP/compatcheck/bin/compatcheck" bot "${options[@]}" ${LABEL:+--label "$LABEL"} ${DATA:+--data "$DATA"}
    - name: Check the lockfile
      if: inputs.lockfile != ''
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        LOCKFILE: ${{ inputs.lockfile }}
        PYTHON_VERSION: ${{ inputs.python-version }}
        PLATFORM: ${{ inputs.platform }}
        GROUP_NAMES: ${{ inputs.group }}
        NO_DEFAULT_GROUPS: ${{ inputs.no-default-groups }}
        EXTRA_NAMES: ${{ inputs.extra }}
        ENVIRONMENT: ${{ inputs.environment }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF: ${{ inputs.sarif }}
        DATA: ${{ inputs.data }}
      run: |
        set -o noglob
        options=(
          ${PYTHON_VERSION:+--python-version "$PYTHON_VERSION"} ${PLATFORM:+--platform "$PLATFORM"}
          ${ENVIRONMENT:+--environment "$ENVIRONMENT"} ${FAIL_ON:+--fail-on "$FAIL_ON"} ${DATA:+--data "$DATA"}
        )
        if [ "$NO_DEFAULT_GROUPS" = true ]; then options+=(--no-default-groups); fi
        for name in ${GROUP_NAMES//,/ }; do options+=(--group "$name"); done
        for name in ${EXTRA_NAMES//,/ }; do options+=(--extra "$name"); done
        check() { "$RUNNER_TEMP/compatcheck/bin/compatcheck" lock "${options[@]}" --format "$1" -- "$LOCKFILE"; }
        if [ -n "$SARIF" ]; then check sarif > "$SARIF" || [ $? = 1 ]; fi
        check markdown >> "$GITHUB_STEP_SUMMARY"
