channels: [conda-forge, nodefaults]
dependencies:
  - clang-format=19
  - clang-tools=19
  - shellcheck
