#include "jobs/analyze_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/analyze.hpp"
#include "jobs/load_trace.hpp"
#include "jobs/ranks.hpp"
#include "model/error.hpp"
#include "report/figures.hpp"
#include "report/progress.hpp"

namespace dispatchprobe::jobs {
namespace {

struct InputFile {
  std::filesystem::path path;
  bool found_in_folder = false;
};

// Formats are told by content. The name only decides whether a folder's unreadable file deserves a warning.
bool is_named_like_a_trace(const std::filesystem::path& path) {
  const auto extension = (path.extension() == ".gz" ? path.stem() : path).extension();
  return extension == ".dprobe" || extension == ".json" || extension == ".sqlite" || extension == ".nsys-rep";
}

// Nsight Systems leaves its export beside the report: that is one recording, not two.
bool has_an_export(std::filesystem::path path) {
  std::error_code ignored;
  return path.extension() == ".nsys-rep" && std::filesystem::exists(path.replace_extension(".sqlite"), ignored);
}

std::set<std::filesystem::path> files_inside(const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) throw BadInput(fmt::format("cannot list {}: {}.", folder.string(), error.message()));
  std::set<std::filesystem::path> files;
  for (const auto& entry : entries) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (entry.is_regular_file(error) && !hidden && !has_an_export(entry.path())) files.insert(entry.path());
  }
  return files;
}

std::vector<InputFile> list_input_files(const std::vector<std::filesystem::path>& paths) {
  std::vector<InputFile> inputs;
  std::set<std::filesystem::path> seen;
  std::error_code error;
  const auto add = [&](const InputFile& input) {
    const auto real = std::filesystem::canonical(input.path, error);
    if (seen.insert(error ? input.path : real).second) inputs.push_back(input);
  };
  for (const auto& path : paths) {
    if (!std::filesystem::is_directory(path, error)) {
      add({path});
      continue;
    }
    for (const auto& file : files_inside(path)) add({file, true});
  }
  return inputs;
}

// The file's own name, where that tells it from the others.
std::string label_of(const InputFile& input, const std::vector<InputFile>& inputs) {
  const auto alike = [&](const InputFile& other) { return other.path.filename() == input.path.filename(); };
  return (std::ranges::count_if(inputs, alike) == 1 ? input.path.filename() : input.path).string();
}

Report analyze_named(const Trace& trace, const analysis::Options& options, const std::filesystem::path& path) {
  try {
    return analysis::analyze(trace, options);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options) {
  const std::vector<InputFile> inputs = list_input_files(paths);
  std::vector<FileReport> reports;
  std::vector<std::string> left_out;
  report::ProgressBar progress;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const InputFile& input = inputs[at];
    const std::string label = label_of(input, inputs);
    progress.show(static_cast<double>(at) / static_cast<double>(inputs.size()), "reading " + label);
    Trace trace;
    try {
      trace = load_trace(input.path);
    } catch (const BadInput& error) {
      if (!input.found_in_folder) throw;
      if (is_named_like_a_trace(input.path)) left_out.push_back(fmt::format("Left out: {}", error.what()));
      continue;
    }
    reports.push_back({label, analyze_named(trace, options, input.path)});
  }
  if (reports.empty()) {
    left_out.insert(left_out.begin(),
                    fmt::format("{} holds no recording. Name a .dprobe file, a PyTorch trace or an Nsight Systems "
                                "report, or the folder that they are directly in.",
                                paths.front().string()));
    throw BadInput(report::joined(left_out, "\n"));
  }
  Report merged = merge_ranks(std::move(reports));
  merged.warnings.insert(merged.warnings.end(), left_out.begin(), left_out.end());
  return merged;
}

}  // namespace dispatchprobe::jobs
