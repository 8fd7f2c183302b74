#include "tracing/recordings.hpp"

#include <fmt/core.h>

#include <map>

#include "base/error.hpp"
#include "platform/files.hpp"
#include "platform/symbols.hpp"
#include "store/reader.hpp"
#include "tracing/counter_monitor.hpp"
#include "tracing/heap_log.hpp"
#include "tracing/host_sampler.hpp"
#include "tracing/monitor.hpp"
#include "tracing/own_code.hpp"

namespace dispatchprobe::tracing {
namespace {

// The programs and libraries may be rebuilt or gone by the time that the file is read.
void name_stacks(const std::vector<StackRecord>& stacks, const std::filesystem::path& file,
                 platform::Symbols& symbols) {
  if (stacks.empty()) return;
  store::Writer writer(file);
  for (const StackRecord& stack : stacks) {
    StackRecord named{stack.process, stack.id};
    for (const FrameRecord& frame : stack.frames) {
      const auto& found = symbols.frames_at(frame);
      named.frames.insert(named.frames.end(), found.begin(), found.end());
    }
    start_at_own_code(named.frames);
    writer.add(named);
  }
  writer.end_part();
}

struct RankRecording {
  std::filesystem::path file;  // the first process's part, which the rest join
  std::vector<std::filesystem::path> others;
  std::string framework;
  bool misses_a_process = false;
  std::optional<bool> knows_sleeps;  // of every process that submitted work

  void add(const TracedProcess& process) {
    if (process.part.empty()) {
      misses_a_process = true;
      return;
    }
    if (process.submitted && !process.framework.empty()) framework = process.framework;
    if (process.submitted)
      knows_sleeps = knows_sleeps.value_or(true) && store::is_recording(process.side_file(sleeps_extension));
    for (const auto& part : {process.part, process.side_file(readings_extension), process.side_file(samples_extension),
                             process.side_file(sleeps_extension), process.side_file(heap_extension),
                             process.side_file(counters_extension)}) {
      if (!store::is_recording(part)) continue;
      if (file.empty()) {
        file = part;
      } else {
        others.push_back(part);
      }
    }
  }

  void join(store::ClosingFacts facts, bool has_stacks, platform::Symbols& symbols) const {
    for (const auto& part : others) {
      store::append_parts(part, file);
      std::filesystem::remove(part);
    }
    if (has_stacks && store::is_recording(file)) name_stacks(store::read_stacks(file), file, symbols);
    facts.provenance.framework = framework;
    facts.provenance.knows_sleeps = knows_sleeps.value_or(false);
    facts.misses_a_process = misses_a_process;
    store::end_recording(file, facts);
  }
};

// A launcher such as torchrun starts CUDA only to count the GPUs. Its rank is ours or none, and a file of that number
// would replace the one that the real rank writes from another host, so it joins the first rank that it started.
std::map<int, RankRecording> group_by_rank(const std::vector<TracedProcess>& processes, bool by_rank, int own_rank) {
  const auto place = record::rank_from_environment();
  const auto inherited = place ? std::optional(place->rank) : std::nullopt;
  const auto is_launcher = [&](const TracedProcess& process) {
    return !process.submitted && process.rank == inherited;
  };
  std::map<int, RankRecording> ranks;
  for (const TracedProcess& process : processes) {
    if (!is_launcher(process)) ranks[by_rank ? process.rank.value_or(own_rank) : own_rank].add(process);
  }
  RankRecording& first =
      ranks.empty() ? ranks[by_rank ? inherited.value_or(own_rank) : own_rank] : ranks.begin()->second;
  for (const TracedProcess& process : processes) {
    if (is_launcher(process)) first.add(process);
  }
  return ranks;
}

// The file stays where it is too, so nothing is lost if this fails.
void publish_recording(const std::filesystem::path& file, const std::filesystem::path& destination) {
  platform::PendingFile pending(destination, platform::Readers::owner);
  std::error_code error;
  std::filesystem::remove(pending.path(), error);
  std::filesystem::create_hard_link(file, pending.path(), error);
  if (error) std::filesystem::copy_file(file, pending.path(), std::filesystem::copy_options::overwrite_existing);
  pending.commit();
}

}  // namespace

std::filesystem::path RankedPath::of(int rank) const {
  std::string path;
  for (std::size_t at = 0; at < pattern_.size(); ++at) {
    const std::string_view mark = std::string_view(pattern_).substr(at, 2);
    path += mark == "%r" ? std::to_string(rank) : mark.substr(0, 1);
    if (mark == "%r" || mark == "%%") ++at;
  }
  return path;
}

SavedRecordings save_recordings(const std::vector<TracedProcess>& processes, const store::ClosingFacts& facts,
                                const record::InjectionSettings& settings,
                                const std::optional<RankedPath>& destination) {
  const bool by_rank = !destination || destination->names_rank();
  std::map<int, RankRecording> ranks = group_by_rank(processes, by_rank, facts.provenance.rank.value_or(0));

  SavedRecordings saved;
  platform::Symbols symbols;
  for (auto& [rank, recording] : ranks) {
    store::ClosingFacts own_facts = facts;
    if (ranks.size() > 1 || rank != 0) own_facts.provenance.rank = rank;
    if (recording.file.empty()) recording.file = settings.parts_folder / fmt::format("rank-{}.dprobe", rank);
    try {
      recording.join(own_facts, settings.capture.stacks || settings.capture.memory, symbols);
    } catch (const std::exception& error) {
      saved.failures.push_back(fmt::format("The recording could not be finished: {}", error.what()));
    }
    if (!store::is_recording(recording.file)) continue;
    saved.files.push_back(recording.file);
    if (!destination) continue;
    try {
      publish_recording(recording.file, destination->of(rank));
      // A pipe or a device cannot be read back.
      if (std::filesystem::is_regular_file(destination->of(rank))) saved.files.back() = destination->of(rank);
    } catch (const std::exception& error) {
      saved.some_left_in_parts = settings.parts_folder != settings.control_folder;
      const std::string fate = saved.some_left_in_parts ? "stays at " + recording.file.string() : "was not saved";
      saved.failures.push_back(fmt::format("The recording {}: {}", fate, error.what()));
    }
  }
  return saved;
}

}  // namespace dispatchprobe::tracing
