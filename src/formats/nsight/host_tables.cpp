#include <algorithm>
#include <vector>

#include "formats/nsight/export_reader.hpp"
#include "formats/overheads.hpp"

namespace dispatchprobe::formats {
namespace {

struct SpanColumns {
  explicit SpanColumns(Rows& rows)
      : start_column(rows.column("start")), end(rows.column("end")), global_tid(rows.column("globalTid")) {}

  Nanos start() const { return start_column.value().value_or(no_time); }
  ThreadKey thread() const { return thread_of(global_tid()); }

  Rows::Column start_column, end, global_tid;
};

bool is_cuda_or_tracer_frame(std::string_view function, std::string_view module) {
  const std::string_view file = module.substr(module.find_last_of("/\\") + 1);
  const auto libraries =
      spelt("libcuda", "libcupti", "libToolsInjection", "nvcuda", "cudart", "cupti", "ToolsInjection");
  // The runtime is usually linked into the program itself.
  return function.starts_with("cuda") || function.starts_with("__cudart") || function.starts_with("libcudart") ||
         std::ranges::any_of(libraries, [&](std::string_view library) { return file.starts_with(library); });
}

// Returns each chain's place in Trace::stacks. Its rows run from the innermost frame outwards.
std::unordered_map<std::int64_t, Index> read_call_chains(ExportReader& reader) {
  constexpr std::size_t most_frames = 16;
  std::vector<Stack>& stacks = reader.builder().trace().stacks;
  std::unordered_map<std::int64_t, Index> places;
  Rows rows = reader.rows("CUDA_CALLCHAINS");
  const auto id = rows.column("id");
  const auto symbol = rows.column("symbol");
  const auto module = rows.column("module");
  const auto unresolved = rows.column("unresolved");
  while (rows.next()) {
    if (unresolved() != 0) continue;
    if (!places.contains(id())) {
      if (is_cuda_or_tracer_frame(reader.string(symbol()), reader.string(module()))) continue;
      places[id()] = static_cast<Index>(stacks.size());
      stacks.emplace_back();
    }
    Stack& stack = stacks[places[id()]];
    if (stack.size() < most_frames) stack.push_back({.function = reader.name(symbol())});
  }
  return places;
}

void read_calls(ExportReader& reader) {
  const auto stacks = read_call_chains(reader);
  Rows rows = reader.rows("CUPTI_ACTIVITY_KIND_RUNTIME");
  const SpanColumns span(rows);
  const auto name = rows.column("nameId");
  const auto correlation = rows.column("correlationId");
  const auto chain = rows.column("callchainId");
  while (rows.next()) {
    const CallRecord call{span.start(), span.end(), span.thread(), reader.name(name()),
                          static_cast<std::uint64_t>(correlation())};
    reader.builder().add(call);
    if (stacks.empty() || !chain.value() || !stacks.contains(chain())) continue;
    reader.builder().add(
        CallDetailRecord{.process = call.thread.process, .correlation = call.correlation, .stack = stacks.at(chain())});
  }
}

void read_nvtx_ranges(ExportReader& reader) {
  Rows rows = reader.rows("NVTX_EVENTS");
  const SpanColumns span(rows);
  const auto text = rows.column("text");
  const auto text_id = rows.column("textId");
  while (rows.next()) {
    // Marks, names and ranges that were still open have no end.
    if (!span.end.value()) continue;
    const NameId name = text_id.value() ? reader.name(text_id()) : reader.builder().intern(text.text());
    // PyTorch's emit_nvtx() marks each operator, as in "aten::add, seq = 7".
    const bool is_operator = reader.builder().trace().names[name].starts_with("aten::");
    reader.builder().add(RangeRecord{span.start(), span.end(), span.thread(), name,
                                     is_operator ? RangeKind::framework_operator : RangeKind::annotation});
  }
}

void read_overheads(Rows rows, ExportReader& reader) {
  const SpanColumns span(rows);
  const auto name = rows.column("nameId");
  while (rows.next()) {
    reader.builder().add(
        OverheadRecord{span.start(), span.end(), span.thread(), overhead_named(reader.string(name()))});
  }
}

// Not ioctl, mmap or a spin lock, in which the thread mostly works.
bool blocks(std::string_view function) {
  constexpr auto names =
      spelt("sleep", "usleep", "nanosleep", "clock_nanosleep", "pause", "poll", "ppoll", "select", "pselect", "futex",
            "flock", "msgrcv", "semop", "semtimedop", "mq_receive", "mq_timedreceive", "accept", "accept4", "connect",
            "read", "readv", "fread", "fgets", "getc", "fgetc", "getchar", "getline", "getdelim", "system",
            "sigsuspend", "pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_join", "pthread_timedjoin_np");
  constexpr auto families = spelt("pread", "recv", "pthread_rwlock_rd", "pthread_rwlock_wr", "pthread_rwlock_timed");
  return function.find("wait") != std::string_view::npos
             ? function.find("trywait") == std::string_view::npos
             : std::ranges::find(names, function) != names.end() ||
                   std::ranges::any_of(families, [&](std::string_view family) { return function.starts_with(family); });
}

// With OS runtime tracing on there are always rows, if only from the driver's threads. An empty table proves nothing.
void read_sleeps(ExportReader& reader) {
  Rows rows = reader.rows("OSRT_API");
  const SpanColumns span(rows);
  const auto name = rows.column("nameId");
  while (rows.next()) {
    reader.builder().trace().provenance.knows_sleeps = true;
    if (blocks(reader.string(name()))) reader.builder().add(SleepRecord{span.start(), span.end(), span.thread()});
  }
}

void read_process_names(ExportReader& reader) {
  Rows rows = reader.rows("PROCESSES");
  const auto id = rows.column("pid");
  const auto name = rows.column("name");
  while (rows.next()) reader.builder().name_process(id(), name.text());
}

// A diagnostic's own text can hold paths, so it is recognised and never copied.
void read_diagnostics(ExportReader& reader) {
  Rows rows = reader.rows("DIAGNOSTIC_EVENT");
  const auto text = rows.column("text");
  while (rows.next()) {
    if (!text.text().starts_with("Not all CUDA events")) continue;
    reader.builder().trace().warnings.emplace_back(
        "Nsight Systems noted that it may have missed CUDA events, usually the last ones of a program that was "
        "stopped.");
    return;
  }
}

}  // namespace

void read_host_activity(ExportReader& reader) {
  read_calls(reader);
  read_nvtx_ranges(reader);
  read_overheads(reader.rows("PROFILER_OVERHEAD"), reader);
  read_overheads(reader.rows("CUPTI_ACTIVITY_KIND_OVERHEAD"), reader);
  read_sleeps(reader);
  read_process_names(reader);
  read_diagnostics(reader);
}

}  // namespace dispatchprobe::formats
