name: Set up the lab
description: Installs the Pythons that reproducers ask for and compatcheck from the checkout, and lints the records.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        # The last one runs compatcheck.
        python-version: |
          3.8
          3.9
          3.10
          3.11
          3.13
          3.14
          3.12
    - shell: bash
      run: |
        # Lets `unshare` cut reproducers off from the network.
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        python -m venv "$RUNNER_TEMP/compatcheck"
        "$RUNNER_TEMP/compatcheck/bin/pip" install --editable '.[lab]'
        "$RUNNER_TEMP/compatcheck/bin/compatcheck" lint
        echo "$RUNNER_TEMP/compatcheck/bin" >> "$GITHUB_PATH"
