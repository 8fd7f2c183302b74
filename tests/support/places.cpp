#include "support/places.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "platform/system.hpp"

namespace dispatchprobe::test {

std::filesystem::path source_root() { return DISPATCHPROBE_SOURCE_DIR; }

std::filesystem::path fixture(std::string_view name) { return source_root() / "tests" / "fixtures" / name; }

std::optional<std::filesystem::path> corpus() {
  const auto folder = platform::environment_variable("DISPATCHPROBE_CORPUS");
  if (!folder || folder->empty()) return std::nullopt;
  return *folder;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush()) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace dispatchprobe::test
