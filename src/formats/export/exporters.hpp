#pragma once

#include <ostream>
#include <span>
#include <string_view>

#include "model/enum_names.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// What a flame graph's widths stand for.
enum class Weight { gpu, idle, samples };
constexpr auto enum_names(Weight /*tag*/) { return spelt("gpu", "idle", "samples"); }

struct ExportOptions {
  Weight weight = Weight::gpu;
};

struct Exporter {
  std::string_view name;
  std::string_view summary;
  void (*write)(const Trace& trace, const ExportOptions& options, std::ostream& out);  // may throw BadInput
};

std::span<const Exporter> exporters();

const Exporter& find_exporter(std::string_view name);  // throws BadInput

}  // namespace dispatchprobe::formats
