#pragma once

#include <filesystem>
#include <optional>

#include "formats/export/exporters.hpp"

namespace dispatchprobe::jobs {

struct ExportRequest {
  std::filesystem::path trace;
  const formats::Exporter* exporter = nullptr;
  formats::ExportOptions options;
  std::optional<std::filesystem::path> output;  // else standard output
};

void export_trace(const ExportRequest& request);

}  // namespace dispatchprobe::jobs
