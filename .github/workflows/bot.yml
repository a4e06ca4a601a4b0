name: Answer issues
on:
  issues:
    types: [opened, edited]
  issue_comment:
    types: [created, edited]
permissions:
  contents: read
  issues: write
jobs:
  answer:
    if: ${{ !github.event.issue.pull_request && (!github.event.comment || github.event.comment.user.id == github.event.issue.user.id) }}
    runs-on: ubuntu-latest
    concurrency: compatcheck-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
