# Upstream's tables change without notice, so they are scraped every week and a person reads the difference.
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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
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
          git add data/scraped
          git diff --cached --quiet && exit 0
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Refresh the scraped data"
          git push --force origin "HEAD:refs/heads/$BRANCH"
          body=$(head --bytes 60000 "$RUNNER_TEMP/summary.md")
          if [ -n "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr edit "$BRANCH" --body "$body"
          else
            gh pr create --head "$BRANCH" --title "Refresh the scraped data" --body "$body"
          fi
