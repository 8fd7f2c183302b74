#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <span>
#include <string_view>

#include "analysis/options.hpp"
#include "formats/export/exporters.hpp"

namespace dispatchprobe::jobs {

struct Exporter;

struct ExportRequest {
  std::filesystem::path trace;
  const Exporter* exporter = nullptr;
  std::filesystem::path output;  // empty for standard output
  analysis::Options window;
  // Each of these is for one format.
  std::optional<formats::Weight> weight;
  std::optional<formats::CsvRows> rows;
  bool anonymize = false;
};

struct Exporter {
  std::string_view name;
  std::string_view summary;
  void (*write)(const Trace& trace, const ExportRequest& request, std::ostream& out);  // may throw BadInput
};

std::span<const Exporter> exporters();

// These throw BadInput.
const Exporter& find_exporter(std::string_view name);
void export_trace(const ExportRequest& request);

}  // namespace dispatchprobe::jobs
