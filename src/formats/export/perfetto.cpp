#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/version.hpp"
#include "formats/export/exporters.hpp"
#include "formats/export/lanes.hpp"
#include "formats/export/trace_events.hpp"
#include "formats/export/words.hpp"

// Groups of tracks: the findings, each process's threads, each of its GPUs' streams, and the system's counters.
namespace dispatchprobe::formats {
namespace {

// One thing's tracks, such as a stream's: as many as its overlapping spans need, side by side.
template <typename Placer>
class LanedTrack {
 public:
  LanedTrack(TraceEventWriter& writer, int group, std::string name)
      : writer_(writer), group_(group), name_(std::move(name)) {}

  void add(const Slice& slice) {
    const std::size_t lane = placer_.place(slice.start, slice.end);
    while (tracks_.size() <= lane) {
      tracks_.push_back(
          writer_.add_track(group_, tracks_.empty() ? name_ : fmt::format("{}, lane {}", name_, tracks_.size() + 1)));
    }
    writer_.add_slice(tracks_[lane], slice);
  }

 private:
  TraceEventWriter& writer_;
  int group_;
  std::string name_;
  Placer placer_;
  std::vector<Track> tracks_;
};

// For each owner, the places of its records, in their order.
template <typename Record>
std::vector<std::vector<Index>> places_by(const std::vector<Record>& records, Index Record::* owner,
                                          std::size_t owners) {
  std::vector<std::vector<Index>> places(owners);
  for (Index index = 0; index < records.size(); ++index) {
    if (records[index].*owner != no_index) places[records[index].*owner].push_back(index);
  }
  return places;
}

std::string sides_text(const std::array<std::uint32_t, 3>& sides) {
  return sides[0] == 0 ? "" : fmt::format("{} × {} × {}", sides[0], sides[1], sides[2]);
}

Members arguments_of(const Trace& trace, const Operation& operation) {
  Members arguments;
  if (operation.shape != no_index) {
    const KernelShape& shape = trace.shapes[operation.shape];
    arguments.add("grid", sides_text(shape.grid)).add("block", sides_text(shape.block));
    arguments.add("registers", shape.registers);
    if (shape.local_bytes > 0U) arguments.add("local_bytes", shape.local_bytes);
    arguments.add("shared_bytes", std::uint64_t{shape.static_shared_bytes} + shape.dynamic_shared_bytes);
  }
  if (operation.bytes != no_bytes) arguments.add("bytes", operation.bytes);
  arguments.add("source", word_for(operation.source)).add("destination", word_for(operation.destination));
  if (operation.channel != no_index) arguments.add("channel", operation.channel);
  if (operation.in_graph) arguments.add("in_graph", true);
  if (operation.call != no_index) arguments.add("call_id", operation.call);
  return arguments;
}

Members arguments_of(const Window& window) {
  Members arguments;
  arguments.add("chosen_by", window.chosen_by).add("iterations", window.iterations);
  arguments.add("untraced_ns", window.untraced_ns).add("untraced_basis", name_of(window.untraced_basis));
  for (const LedgerEntry& entry : window.ledger) {
    if (entry.ns != 0) arguments.add(fmt::format("ledger_{}_ns", name_of(entry.cause)), entry.ns);
  }
  return arguments;
}

Members arguments_of(const Finding& finding) {
  Members arguments;
  arguments.add("code", finding.code).add("level", name_of(finding.level)).add("summary", finding.summary);
  arguments.add("strategy", finding.strategy).add("advice", finding.advice);
  arguments.add("cost_ns", finding.cost_ns).add("speedup", finding.speedup).add("basis", name_of(finding.basis));
  for (const auto& fact : finding.evidence)
    std::visit([&](const auto& value) { arguments.add("evidence_" + fact.first, value); }, fact.second);
  return arguments;
}

// The importer tells an export from a PyTorch trace by the first member.
Members metadata_of(const Trace& trace) {
  Members metadata;
  metadata.add("exporter", fmt::format("dispatchprobe {}", product_version)).add("title", trace.provenance.title);
  metadata.add("tracer", name_of(trace.provenance.tracer)).add("complete", trace.complete);
  return metadata;
}

class PerfettoExport {
 public:
  PerfettoExport(const Trace& trace, std::ostream& out)
      : trace_(trace),
        writer_(out, metadata_of(trace)),
        operations_(places_by(trace.operations, &Operation::stream, trace.streams.size())),
        calls_(places_by(trace.calls, &Call::thread, trace.threads.size())),
        ranges_(places_by(trace.ranges, &Range::thread, trace.threads.size())),
        overheads_(places_by(trace.overheads, &Overhead::thread, trace.threads.size())),
        starts_flow_(trace.calls.size()) {
    for (const Operation& operation : trace.operations) {
      if (has_flow(operation)) {
        starts_flow_[operation.call] = true;
      } else if (operation.call != no_index) {
        ++flows_left_out_;
      }
    }
  }

  std::uint64_t write(const Report& report) {
    write_findings(report);
    write_hosts();
    write_gpus();
    write_threadless_overheads();
    write_readings();
    write_counters();
    write_memory();
    writer_.finish();
    return flows_left_out_;
  }

 private:
  // Perfetto rejects an arrow that points back in time.
  bool has_flow(const Operation& operation) const {
    return operation.call != no_index && trace_.calls[operation.call].start < operation.start;
  }

  void write_findings(const Report& report) {
    if (report.windows.empty()) return;
    const Window& window = report.windows.front();
    const int group = writer_.add_group("Findings");
    writer_.add_slice(writer_.add_track(group, "window"),
                      {"window", fmt::format("analysed: process {}, GPU {}", window.process, window.device),
                       window.start_ns, window.end_ns, arguments_of(window)});
    for (const Finding& finding : report.findings) {
      const std::string label = fmt::format("{}: {}", name_of(finding.level), finding.code);
      writer_.add_slice(writer_.add_track(group, label),
                        {"finding", finding.headline, window.start_ns, window.end_ns, arguments_of(finding)});
      std::vector<Index> calls = finding.calls;
      std::ranges::sort(calls);
      calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
      LanedTrack<Lanes> evidence(writer_, group, label + ", calls");
      for (const Index index : calls) evidence.add(slice_of_call(index, "evidence"));
    }
  }

  Slice slice_of_call(Index index, std::string_view category) const {
    const Call& call = trace_.calls[index];
    Slice slice{category, trace_.names[call.name], call.start, call.end};
    slice.arguments.add("call_id", index);
    if (call.stack != no_index && !trace_.stacks[call.stack].empty()) {
      const Frame& frame = *site_frame(trace_.stacks[call.stack]);
      slice.arguments.add("caller", trace_.names[frame.function]).add("file", trace_.names[frame.file]);
      if (frame.line != 0) slice.arguments.add("line", frame.line);
    }
    return slice;
  }

  void write_hosts() {
    std::map<Index, std::multimap<std::int64_t, Index>> threads_by_process;
    for (Index index = 0; index < trace_.threads.size(); ++index)
      threads_by_process[trace_.threads[index].process].emplace(trace_.threads[index].id, index);
    for (const auto& [place, threads] : threads_by_process) {
      const Process& process = trace_.processes[place];
      const int group = writer_.add_group(
          fmt::format("Host: {}{}process {}", process.name, process.name.empty() ? "" : ", ", process.id));
      for (const auto& [id, thread] : threads) write_thread(group, fmt::format("thread {}", id), thread);
    }
  }

  // Calls nest in the ranges around them, so the two are merged: by start, and the longer first.
  void write_thread(int group, const std::string& name, Index thread) {
    LanedTrack<NestingLanes> track(writer_, group, name);
    const std::vector<Index>& ranges = ranges_[thread];
    auto next = ranges.begin();
    const auto add_ranges_before = [&](Nanos start, Nanos end) {
      for (; next != ranges.end(); ++next) {
        const Range& range = trace_.ranges[*next];
        if (range.start > start || (range.start == start && range.end < end)) return;
        track.add({word_for(range.kind), trace_.names[range.name], range.start, range.end});
      }
    };
    for (const Index index : calls_[thread]) {
      Slice slice = slice_of_call(index, "call");
      if (starts_flow_[index]) slice.flow_out = index;
      add_ranges_before(slice.start, slice.end);
      track.add(slice);
    }
    add_ranges_before(std::numeric_limits<Nanos>::max(), no_time);

    LanedTrack<Lanes> overheads(writer_, group, name + ", overhead");
    for (const Index index : overheads_[thread]) overheads.add(slice_of(trace_.overheads[index]));
  }

  static Slice slice_of(const Overhead& overhead) {
    return {"overhead", word_for(overhead.kind), overhead.start, overhead.end};
  }

  void write_gpus() {
    std::map<std::pair<Index, int>, std::multimap<std::uint64_t, Index>> streams_by_gpu;
    for (Index index = 0; index < trace_.streams.size(); ++index) {
      const Stream& stream = trace_.streams[index];
      if (!operations_[index].empty()) streams_by_gpu[{stream.process, stream.device}].emplace(stream.id, index);
    }
    for (const auto& [owner, streams] : streams_by_gpu) {
      const auto gpu = std::ranges::find(trace_.machine.gpus, owner.second, &Gpu::id);
      const std::string model = gpu == trace_.machine.gpus.end() || gpu->name.empty() ? "" : gpu->name + ", ";
      const int group =
          writer_.add_group(fmt::format("GPU {}: {}process {}", owner.second, model, trace_.processes[owner.first].id));
      for (const auto& [id, stream] : streams) write_stream(group, fmt::format("stream {}", id), stream);
    }
  }

  void write_stream(int group, const std::string& name, Index stream) {
    LanedTrack<Lanes> track(writer_, group, name);
    for (const Index index : operations_[stream]) {
      const Operation& operation = trace_.operations[index];
      track.add({.category = kind_word(operation),
                 .name = exported_name(trace_, operation),
                 .start = operation.start,
                 .end = operation.end,
                 .arguments = arguments_of(trace_, operation),
                 .flow_in = has_flow(operation) ? operation.call : no_index});
    }
  }

  void write_threadless_overheads() {
    if (std::ranges::count(trace_.overheads, no_index, &Overhead::thread) == 0) return;
    LanedTrack<Lanes> track(writer_, writer_.add_group("Tracer"), "overhead");
    for (const Overhead& overhead : trace_.overheads) {
      if (overhead.thread == no_index) track.add(slice_of(overhead));
    }
  }

  void write_readings() {
    std::map<Index, int> groups;
    for (const Reading& reading : trace_.readings) {
      const auto [entry, is_new] = groups.try_emplace(reading.process);
      if (is_new)
        entry->second = writer_.add_group(fmt::format("System: process {}", trace_.processes[reading.process].id));
      const std::string_view metric = name_of(reading.metric);
      const std::string name =
          metric.starts_with("gpu_") ? fmt::format("{} (GPU {})", metric, reading.device) : std::string(metric);
      writer_.add_count(entry->second, name, std::max<Nanos>(reading.start, 0), reading.value);
    }
  }

  // A value holds until the next, so only changes are written.
  void write_counters() {
    for (const CounterTrack& track : trace_.counters) {
      const int group = writer_.add_group(fmt::format("Counters: GPU {}, % of peak", track.device));
      CounterValues shown;
      for (const CounterSample& sample : track.samples) {
        for (const Counter counter : all_counters) {
          const std::optional<double> share = sample.values[counter];
          if (share && share != shown[counter])
            writer_.add_count(group, name_of(counter), std::max<Nanos>(sample.start, 0),
                              std::round(*share * 1e4) / 100);
        }
        shown = sample.values;
      }
    }
  }

  void write_memory() {
    std::map<Index, int> groups;
    std::map<std::pair<Index, std::string>, double> levels;
    for (const MemoryChange& change : trace_.memory) {
      const auto [entry, is_new] = groups.try_emplace(change.process);
      if (is_new)
        entry->second = writer_.add_group(fmt::format("Memory: process {}", trace_.processes[change.process].id));
      const std::string name = change.space == MemorySpace::device ? fmt::format("device bytes (GPU {})", change.device)
                                                                   : fmt::format("{} bytes", name_of(change.space));
      writer_.add_count(entry->second, name, change.time,
                        levels[{change.process, name}] += static_cast<double>(change.bytes));
    }
  }

  const Trace& trace_;
  TraceEventWriter writer_;
  std::vector<std::vector<Index>> operations_;  // by stream
  std::vector<std::vector<Index>> calls_;       // by thread, as are the next two
  std::vector<std::vector<Index>> ranges_;
  std::vector<std::vector<Index>> overheads_;
  std::vector<bool> starts_flow_;  // by call
  std::uint64_t flows_left_out_ = 0;
};

}  // namespace

std::uint64_t write_perfetto(const Trace& trace, const Report& report, std::ostream& out) {
  return PerfettoExport(trace, out).write(report);
}

}  // namespace dispatchprobe::formats
