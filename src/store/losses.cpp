#include "store/losses.hpp"

#include <fmt/core.h>

#include <set>

#include "base/symbol_names.hpp"
#include "base/text.hpp"

namespace dispatchprobe::store {
namespace {

// A job of many processes meets the same trouble in each.
constexpr std::size_t most_named = 4;

std::string describe_work(const Trace& trace, const Operation& operation) {
  if (operation.kind == OperationKind::copy) return "a copy";
  if (operation.kind == OperationKind::memset) return "a memset";
  const std::string& name = trace.names[operation.name];
  return operation.whole_graph ? name : fmt::format("kernel '{}'", bare_function_name(name));
}

struct UntimedTally {
  std::uint64_t finished = 0;
  std::uint64_t unfinished = 0;
  std::vector<const Operation*> first_unfinished;  // of each stream
  std::set<Index> stopped_streams;
};

std::string warn_of_unfinished(const Trace& trace, const Process& process, const UntimedTally& tally,
                               std::optional<Nanos> recorded_until) {
  std::string listed;
  for (const Operation* operation : tally.first_unfinished) {
    listed += fmt::format("{}{} in stream {}", listed.empty() ? "" : "; ", describe_work(trace, *operation),
                          trace.streams[operation->stream].id);
    if (operation->call == no_index || !recorded_until) continue;
    const Nanos issued = trace.origin + trace.calls[operation->call].start;
    if (*recorded_until > issued)
      listed += fmt::format(", issued {} earlier", format_duration(*recorded_until - issued));
  }
  const std::uint64_t others = tally.unfinished - tally.first_unfinished.size();
  return fmt::format(
      "When its recording ended, process {} had not been seen to finish {}{}. If the program hung or faulted, look "
      "there first. Otherwise, have it synchronize before it ends.",
      describe_process(process.id, process.name), listed,
      others > 0 ? "; and " + counted(others, "later operation") : "");
}

}  // namespace

std::string warn_of_cut_parts(std::span<const Process> processes) {
  if (processes.empty()) return "A process was not recorded to its end, so records are missing.";
  std::string listed;
  for (const Process& process : processes.first(std::min(processes.size(), most_named)))
    listed += (listed.empty() ? "" : ", ") + describe_process(process.id, process.name);
  if (processes.size() > most_named) listed += fmt::format(" and {} more", processes.size() - most_named);
  return fmt::format(
      "{} {} stopped with the recording still open, as after a kill or a crash, so the last 100 ms may be missing. To "
      "keep all, let a process exit by itself (close and join a Python Pool), or end the capture first with "
      "--duration.",
      processes.size() == 1 ? "Process" : "Processes", listed);
}

std::vector<std::string> warn_of_untimed_work(const Trace& trace, const std::map<std::int64_t, Nanos>& recorded_until) {
  std::map<Index, UntimedTally> tallies;
  for (const auto& [operation, finished] : trace.untimed) {
    UntimedTally& tally = tallies[trace.streams[operation.stream].process];
    ++(finished ? tally.finished : tally.unfinished);
    if (!finished && tally.first_unfinished.size() < most_named &&
        tally.stopped_streams.insert(operation.stream).second)
      tally.first_unfinished.push_back(&operation);
  }
  std::vector<std::string> warnings;
  for (const auto& [index, tally] : tallies) {
    const Process& process = trace.processes[index];
    const auto until = recorded_until.find(process.id);
    if (tally.unfinished > 0) {
      warnings.push_back(warn_of_unfinished(
          trace, process, tally, until == recorded_until.end() ? std::nullopt : std::optional(until->second)));
    }
    if (tally.finished == 0) continue;
    warnings.push_back(fmt::format(
        "Process {} finished {} whose GPU times CUPTI never gave: it holds them back while an earlier kernel runs, and "
        "loses them in a GPU fault. They are in the totals, but not in the analysis. To time them, end the capture "
        "sooner with --duration.",
        describe_process(process.id, process.name), counted(tally.finished, "operation")));
  }
  return warnings;
}

}  // namespace dispatchprobe::store
