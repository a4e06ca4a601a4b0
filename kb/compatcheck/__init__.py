"""compatcheck: known failures of machine-learning stacks, and their fixes."""
