name: Set up the lab
description: Installs the Pythons that reproducers ask for and compatcheck from the checkout, and lints the records.

runs:
  using: composite
  steps:
    # setup-python has no 3.7 for Ubuntu 24.04.
    - id: oldest
      uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      with:
        environment-name: oldest-python
        create-args: --channel conda-forge python=3.7
        init-shell: none
    - shell: bash
      env:
        PREFIX: ${{ steps.oldest.outputs.environment-path }}
      run: sudo ln -s "$PREFIX/bin/python3.7" /usr/local/bin/python3.7
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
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
