#include "formats/export/exporters.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "model/error.hpp"
#include "model/text.hpp"

namespace dispatchprobe::formats {

// Each is defined in the file of its name.
void write_folded(const Trace& trace, const ExportOptions& options, std::ostream& out);

std::span<const Exporter> exporters() {
  static constexpr auto table = std::to_array<Exporter>({
      {"folded", "stacks for flamegraph.pl, inferno or speedscope", write_folded},
  });
  return table;
}

const Exporter& find_exporter(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Exporter& exporter : exporters()) {
    if (exporter.name == name) return exporter;
    names.push_back(exporter.name);
  }
  throw BadInput(fmt::format("there is no export format '{}'. {}", name, suggestion(name, names)));
}

}  // namespace dispatchprobe::formats
