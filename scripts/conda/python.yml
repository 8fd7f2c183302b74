channels: [conda-forge, nodefaults]
dependencies:
  - mypy
  - ruff
