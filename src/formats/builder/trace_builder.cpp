#include "formats/builder/trace_builder.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "formats/builder/call_names.hpp"
#include "formats/builder/pending_trace.hpp"
#include "formats/builder/range_names.hpp"

namespace dispatchprobe {
namespace {

// The year 2116 on a clock that counts from 1970. Differences of times within it cannot overflow.
constexpr Nanos latest_time = std::numeric_limits<Nanos>::max() / 2;

// The place of `key` in `items`, where make() is appended the first time.
template <typename Places, typename Item, typename Make>
Index place_of(const typename Places::key_type& key, Places& places, std::vector<Item>& items, Make make) {
  const auto [found, is_new] = places.try_emplace(key, static_cast<Index>(items.size()));
  if (is_new) items.push_back(make());
  return found->second;
}

template <typename Record, typename Key>
void sort_records(std::vector<Record>& records, Key key) {
  if (!std::ranges::is_sorted(records, {}, key)) std::ranges::stable_sort(records, {}, key);
}

// The loading of a module can be told twice: by the tracer, and by a nested call.
void merge_overlapping_loads(std::vector<Overhead>& overheads) {
  std::map<Index, Nanos> loading_until;
  for (Overhead& overhead : overheads) {
    if (overhead.kind != OverheadKind::loading) continue;
    Nanos& until = loading_until.try_emplace(overhead.thread, overhead.start).first->second;
    overhead.start = std::max(overhead.start, until);
    until = std::max(until, overhead.end);
  }
  std::erase_if(overheads, [](const Overhead& overhead) { return overhead.end <= overhead.start; });
}

void sort_by_start(Trace& trace) {
  sort_records(trace.operations, &Operation::start);
  sort_records(trace.ranges, [](const Range& range) { return std::pair(range.start, -range.end); });
  sort_records(trace.overheads, &Overhead::start);
  merge_overlapping_loads(trace.overheads);
  sort_records(trace.overheads, &Overhead::start);
}

void count_from_first_record(Trace& trace) {
  const auto for_each_list = [&](auto visit) {
    visit(trace.operations), visit(trace.calls), visit(trace.ranges), visit(trace.overheads);
  };
  Nanos origin = latest_time;
  for_each_list([&](const auto& records) {
    if (!records.empty()) origin = std::min(origin, records.front().start);
  });
  trace.origin = origin == latest_time ? 0 : origin;
  for_each_list([&](auto& records) {
    for (auto& record : records) {
      record.start -= origin;
      record.end -= origin;
    }
  });
  for (Operation& operation : trace.operations) {
    if (operation.queued != no_time) operation.queued -= origin;
    if (operation.submitted != no_time) operation.submitted -= origin;
  }
}

}  // namespace

struct TraceBuilder::State : PendingTrace {
  struct CallName {
    NameId plain = no_name;
    CallKind kind = CallKind::other;
  };

  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const { return std::hash<std::string_view>{}(name); }
  };

  struct ShapeHash {
    std::size_t operator()(const KernelShape& shape) const {
      std::uint64_t hash = 0;
      for (const std::uint32_t part :
           {shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2],
            shape.registers.value_or(0), shape.static_shared_bytes, shape.dynamic_shared_bytes,
            shape.carve_out_percent.value_or(0), shape.cluster_blocks, shape.max_active_clusters,
            static_cast<std::uint32_t>(shape.sm_limit)}) {
        hash = hash * 1'000'003 + part;
      }
      return hash;
    }
  };

  std::unordered_map<std::string, NameId, NameHash, std::equal_to<>> names{{"", no_name}};
  std::unordered_map<NameId, CallName> call_names;
  std::unordered_map<NameId, NameId> range_names;  // as spelt, and plain
  std::unordered_map<KernelShape, Index, ShapeHash> shapes;
  std::map<std::int64_t, Index> processes;
  std::map<ThreadKey, Index> threads;
  std::map<StreamKey, Index> streams;
  // Drivers make streams of their own, so these are kept only for streams and processes that some record uses.
  std::map<StreamKey, StreamRecord> stream_facts;
  std::map<std::int64_t, std::string> process_names;
  std::map<std::int64_t, Nanos> capture_ends;
  std::vector<SleepRecord> sleeps;
  PendingCounters counters;

  Index process(std::int64_t id) {
    return place_of(id, processes, trace.processes, [&] { return Process{.id = id}; });
  }

  Index thread(const ThreadKey& key) {
    return place_of(key, threads, trace.threads, [&] { return Thread{process(key.process), key.id}; });
  }

  Index stream(const StreamKey& key) {
    return place_of(key, streams, trace.streams, [&] { return Stream{process(key.process), key.device, key.id}; });
  }

  Index shape(const KernelShape& key) {
    return place_of(key, shapes, trace.shapes, [&] { return key; });
  }

  // Counts the record as skipped if its times cannot be.
  bool admit(Nanos start, Nanos end) {
    const bool possible = start > -latest_time && start <= end && end < latest_time && (start != 0 || end != 0);
    if (!possible) ++trace.skipped_records;
    return possible;
  }

  void confine_to_green_contexts(const std::vector<int>& sm_limits) {
    for (Operation& operation : trace.operations) {
      if (operation.shape == no_index || sm_limits[operation.stream] <= 0) continue;
      KernelShape confined = trace.shapes[operation.shape];
      confined.sm_limit = sm_limits[operation.stream];
      operation.shape = shape(confined);
    }
  }

  void drop_work_after_captures() {
    if (capture_ends.empty()) return;
    const auto is_outside = [&](const Operation& operation, bool untimed) {
      if (operation.call != no_index) return false;
      const auto end = capture_ends.find(trace.processes[trace.streams[operation.stream].process].id);
      return end != capture_ends.end() && (untimed || operation.start > end->second);
    };
    std::erase_if(trace.operations, [&](const Operation& operation) { return is_outside(operation, false); });
    std::erase_if(trace.untimed, [&](const UntimedOperation& work) { return is_outside(work.operation, true); });
  }

  void describe_streams_and_processes() {
    std::vector<int> sm_limits(trace.streams.size());
    for (const auto& [key, place] : streams) {
      const auto facts = stream_facts.find(key);
      if (facts == stream_facts.end()) continue;
      trace.streams[place].role = facts->second.role;
      trace.streams[place].priority = facts->second.priority;
      sm_limits[place] = facts->second.sm_limit;
    }
    confine_to_green_contexts(sm_limits);
    for (const auto& [id, place] : processes) trace.processes[place].name = process_names[id];
  }
};

TraceBuilder::TraceBuilder() : state_(std::make_unique<State>()) {}
TraceBuilder::~TraceBuilder() = default;

Trace& TraceBuilder::trace() { return state_->trace; }

NameId TraceBuilder::intern(std::string_view name) {
  if (const auto found = state_->names.find(name); found != state_->names.end()) return found->second;
  const auto id = static_cast<NameId>(state_->trace.names.size());
  state_->names.emplace(name, id);
  state_->trace.names.push_back(printable(name));
  return id;
}

void TraceBuilder::name_process(std::int64_t process, std::string_view name) {
  state_->process_names[process] = printable(name);
}

void TraceBuilder::add(const StreamRecord& record) { state_->stream_facts[record.stream] = record; }

void TraceBuilder::add(const OperationRecord& record) {
  if (!state_->admit(record.operation.start, record.operation.end)) return;
  Operation operation = record.operation;
  operation.stream = state_->stream(record.stream);
  operation.shape = record.shape ? state_->shape(*record.shape) : no_index;
  state_->trace.operations.push_back(operation);
  state_->correlations.push_back(record.correlation);
}

void TraceBuilder::add_untimed(const OperationRecord& record) {
  Operation operation = record.operation;
  operation.stream = state_->stream(record.stream);
  state_->trace.untimed.push_back({operation});
  state_->untimed_correlations.push_back(record.correlation);
}

void TraceBuilder::end_capture(std::int64_t process, Nanos time) { state_->capture_ends[process] = time; }

void TraceBuilder::add(const CallRecord& record) {
  if (!state_->admit(record.start, record.end)) return;
  const auto [known, is_new] = state_->call_names.try_emplace(record.name);
  if (is_new) {
    const std::string plain(plain_call_name(state_->trace.names.at(record.name)));
    known->second = {intern(plain), call_kind(plain)};
  }
  const Call call{.start = record.start,
                  .end = record.end,
                  .thread = state_->thread(record.thread),
                  .name = known->second.plain,
                  .kind = known->second.kind,
                  .failed = record.failed};
  state_->calls.push_back({call, record.correlation});
}

void TraceBuilder::add(const CallDetailRecord& record) {
  if (record.correlation == 0) return;
  state_->details.push_back({.correlation = record.correlation,
                             .event = record.event,
                             .event_sync = record.event_sync,
                             .record_correlation = record.record_correlation.value_or(0),
                             .process = state_->process(record.process),
                             .stream = record.stream ? state_->stream(*record.stream) : no_index,
                             .stack = record.stack});
}

void TraceBuilder::add(const RangeRecord& record) {
  if (!state_->admit(record.start, record.end)) return;
  const auto [plain, is_new] = state_->range_names.try_emplace(record.name);
  if (is_new) plain->second = intern(plain_range_name(state_->trace.names.at(record.name)));
  state_->trace.ranges.push_back({record.start, record.end, state_->thread(record.thread), plain->second, record.kind});
}

void TraceBuilder::add(const OverheadRecord& record) {
  if (!state_->admit(record.start, record.end)) return;
  const Index thread = record.thread ? state_->thread(*record.thread) : no_index;
  state_->trace.overheads.push_back({record.start, record.end, thread, record.kind});
}

void TraceBuilder::add(const SleepRecord& record) {
  if (state_->admit(record.start, record.end)) state_->sleeps.push_back(record);
}

void TraceBuilder::add(const CounterRecord& record) {
  if (state_->admit(record.sample.start, record.sample.end))
    state_->counters[{record.process, record.device}].push_back(record.sample);
}

void TraceBuilder::add(const AllocationRecord& record) {
  constexpr std::int64_t most_bytes = std::int64_t{1} << 42;  // 4 TiB
  const bool possible = record.bytes > -most_bytes && record.bytes < most_bytes;
  if (!possible) ++state_->trace.skipped_records;
  if (!possible || !state_->admit(record.time, record.time)) return;
  const MemoryChange change{.time = record.time,
                            .bytes = record.bytes,
                            .thread = record.thread ? state_->thread({record.process, *record.thread}) : no_index,
                            .stack = record.stack,
                            .process = state_->process(record.process),
                            .device = record.device,
                            .space = record.space};
  state_->allocations.push_back({change, record.address, record.correlation});
}

Trace TraceBuilder::finish() && {
  const std::unique_ptr<State> state = std::move(state_);
  state->describe_streams_and_processes();
  drop_distant_records(*state);
  join_calls(*state);
  state->drop_work_after_captures();
  find_finished(state->trace);
  // Our own tracer says what it lost, and has one clock.
  const bool is_imported = state->trace.provenance.tracer != Tracer::dispatchprobe;
  if (is_imported) align_clocks(state->trace);
  check_against_calls(state->trace);
  sort_by_start(state->trace);
  if (is_imported) {
    shorten_overlong_work(state->trace);
    account_for_lost_work(state->trace);
    sort_records(state->trace.operations, &Operation::start);
  }
  count_from_first_record(state->trace);
  place_sleeps(std::move(state->sleeps), state->trace);
  place_counters(std::move(state->counters), state->trace);
  place_allocations(std::move(state->allocations), state->trace);
  return std::move(state->trace);
}

}  // namespace dispatchprobe
