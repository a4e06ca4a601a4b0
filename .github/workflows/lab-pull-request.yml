# A reproducer is a stranger's code. This job has no secrets, a read-only token that is not kept, and saves no cache.
name: Lab, changed records

on:
  pull_request:
    paths:
      - data/records/**
      - data/lab/**

permissions:
  contents: read

concurrency:
  group: lab-${{ github.ref }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      COMPATCHECK_LAB_GB: "10"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2 # the merge commit, and the base branch as its first parent
          persist-credentials: false
      - uses: ./.github/actions/lab
      - name: Verify each record that changed, or whose receipt did
        shell: bash
        run: |
          git diff -z --name-only --no-renames --diff-filter=d HEAD^ HEAD -- 'data/records/*.toml' 'data/lab/*.json' |
            sed -zE 's#^data/(records|lab)/##; s#\.(toml|json)$##' | sort -zu |
            xargs -0 --no-run-if-empty compatcheck lab verify --again --
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: receipts
          path: data/lab
