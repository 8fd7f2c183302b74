# Run by dispatchprobe_embed. Each array is aligned as the CUDA driver wants a fatbin, and ends with a zero.
set(arrays "")
set(rows "")
set(count 0)
foreach(path IN LISTS FILES)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  cmake_path(GET path FILENAME name)
  string(APPEND arrays "alignas(16) const unsigned char file${count}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${name}\", {reinterpret_cast<const char*>(file${count}), sizeof file${count} - 1}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include <array>
#include \"base/embedded.hpp\"
namespace dispatchprobe {
namespace {
${arrays}}
std::span<const EmbeddedFile> ${FUNCTION}() {
  static const std::array<EmbeddedFile, ${count}> files{{\n${rows}}};
  return files;
}
}
")
