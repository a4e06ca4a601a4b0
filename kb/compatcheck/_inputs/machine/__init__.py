"""The machine that compatcheck runs on: its system, its GPU and its shared libraries."""
