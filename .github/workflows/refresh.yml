# Upstream's tables change without notice, so they are scraped every week and a person reads the difference.
# The repository must allow Actions to create pull requests; docs/scrapers.md names the setting.
name: Refresh scraped data

on:
  schedule:
    - cron: "41 4 * * 2"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency:
  group: refresh

jobs:
  refresh:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: pip install --editable '.[scrapers]'
      - name: Scrape
        run: python -m compatcheck_scrapers > "$RUNNER_TEMP/summary.md"
      # A source that fails turns the run red, but does not hold back the others' changes.
      - name: Lint
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          echo "### Lint" >> "$RUNNER_TEMP/summary.md"
          compatcheck lint 2>&1 | sed 's/^/    /' | tee -a "$RUNNER_TEMP/summary.md"
      - name: Open or update the pull request
        if: ${{ !cancelled() }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: refresh-scraped-data
        run: |
          git add data/scraped data/wheels.toml
          git diff --cached --quiet && exit 0
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Refresh the scraped data"
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$BRANCH"
          body=$(head --bytes 60000 "$RUNNER_TEMP/summary.md")
          if [ -n "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr edit "$BRANCH" --body "$body"
          else
            gh pr create --head "$BRANCH" --title "Refresh the scraped data" --body "$body"
          fi
