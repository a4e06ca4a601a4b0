- id: compatcheck
  name: compatcheck
  description: Check the project's lockfile for known ML-stack failures.
  entry: compatcheck lock
  language: python
  pass_filenames: false
  files: '(^|/)(uv\.lock|poetry\.lock|pdm\.lock|pixi\.lock|Pipfile\.lock|pylock.*\.toml|conda-lock\.yml|environment\.ya?ml|requirements.*\.txt|pyproject\.toml)$'
