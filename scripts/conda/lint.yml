channels: [conda-forge, nodefaults]
dependencies:
  - clang-format-19
  - clang-tools=22
  - clang-22  # the compiler's own headers, which clang-tidy reads
  - shellcheck
