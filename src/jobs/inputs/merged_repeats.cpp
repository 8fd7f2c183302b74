#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "jobs/inputs/find_traces.hpp"
#include "store/reader.hpp"
#include "watch/saved_samples.hpp"

namespace dispatchprobe::jobs {
namespace {

// A merging tool may renumber processes or move their times, but seldom does both.
struct Fingerprint {
  std::int64_t process = 0;
  Nanos first_start = 0;
  std::uint64_t operations = 0;

  bool matches(const Fingerprint& other) const {
    return operations == other.operations && (process == other.process || first_start == other.first_start);
  }
};

std::vector<Fingerprint> fingerprints_of(const TraceFile& file) {
  const Trace trace = load_trace(file);
  std::vector<Fingerprint> prints(trace.processes.size());
  for (const Operation& operation : trace.operations) {
    const Index process = trace.streams[operation.stream].process;
    if (prints[process].operations == 0)
      prints[process] = {trace.processes[process].id, trace.origin + operation.start};
    ++prints[process].operations;
  }
  std::erase_if(prints, [](const Fingerprint& print) { return print.operations == 0; });
  return prints;
}

// Only reading a file proves it merged. So that a job's ranks are not all read twice, just these are tried: the files
// that are named so, and then the ones that are much larger than most, the largest first.
std::vector<std::size_t> likely_merged(const std::vector<TraceFile>& files, std::size_t& named) {
  std::vector<std::pair<std::uintmax_t, std::size_t>> sizes;
  std::vector<std::size_t> likely;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const std::string name = lower_case(files[at].name.filename().string());
    if (name.find("merge") != std::string::npos || name.find("combine") != std::string::npos) {
      likely.push_back(at);
    } else {
      sizes.emplace_back(std::filesystem::file_size(files[at].path), at);
    }
  }
  if (sizes.empty()) likely.clear();  // then the word is in the job's name
  named = likely.size();
  std::ranges::sort(sizes, std::greater{});
  for (const auto& [size, at] : sizes) {
    const std::uintmax_t usual = sizes[sizes.size() / 2].first;
    if (size > usual + usual / 3) likely.push_back(at);
  }
  return likely;
}

}  // namespace

void drop_merged_repeats(FoundTraces& found) {
  std::vector<TraceFile>& files = found.files;
  if (files.size() < 2 || store::is_recording(files.front().path)) return;
  if (watch::holds_samples(files.front().path, files.front().name.string())) return;
  std::vector<std::optional<std::vector<Fingerprint>>> known(files.size());
  const auto prints_of = [&](std::size_t at) -> const std::vector<Fingerprint>& {
    auto& prints = known[at];
    if (!prints) prints = fingerprints_of(files[at]);
    return *prints;
  };
  std::set<std::size_t> repeats;
  std::size_t named = 0;
  std::size_t tried = 0;
  for (const std::size_t merged : likely_merged(files, named)) {
    std::vector<Fingerprint> unmatched = prints_of(merged);
    if (++tried > named && unmatched.size() < 2) break;
    std::vector<std::size_t> parts;
    for (std::size_t at = 0; at < files.size() && !unmatched.empty(); ++at) {
      if (at == merged || repeats.contains(at) || prints_of(at).size() != 1) continue;
      const auto same =
          std::ranges::find_if(unmatched, [&](const auto& print) { return print.matches(prints_of(at)[0]); });
      if (same == unmatched.end()) continue;
      unmatched.erase(same);
      parts.push_back(at);
    }
    if (parts.empty()) continue;
    const std::string name = printable(files[merged].name.filename().string());
    // A rank's own file is the better one: it states the rank and its groups.
    if (unmatched.empty()) {
      repeats.insert(merged);
      found.warnings.push_back(
          fmt::format("{} was left out: it repeats {} beside it.", name, counted(parts.size(), "trace")));
    } else {
      repeats.insert(parts.begin(), parts.end());
      found.warnings.push_back(fmt::format("{} left out: {} holds the same work, and more.",
                                           counted(parts.size(), "trace was", "traces were"), name));
    }
  }
  for (const std::size_t at : std::views::reverse(repeats))
    files.erase(files.begin() + static_cast<std::ptrdiff_t>(at));
}

}  // namespace dispatchprobe::jobs
