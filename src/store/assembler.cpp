#include "store/assembler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "formats/builder/framework.hpp"
#include "formats/builder/mixed_stacks.hpp"
#include "store/fields.hpp"
#include "store/losses.hpp"

namespace dispatchprobe::store {
namespace {

constexpr std::size_t most_facts_of_a_kind = 1024;  // GPUs, trials or warnings

void make_printable(std::initializer_list<std::string*> texts) {
  for (std::string* text : texts) *text = printable(*text);
}

// The file may be anyone's, and reports show these as they are.
void make_facts_printable(Trace& trace) {
  Provenance& provenance = trace.provenance;
  Machine& machine = trace.machine;
  make_printable({&provenance.title, &provenance.command, &provenance.framework, &provenance.iteration_range,
                  &machine.os, &machine.cpu, &machine.driver_version});
  for (Gpu& gpu : machine.gpus) make_printable({&gpu.name});
  for (Trial& trial : trace.trials) {
    make_printable({&trial.strategy, &trial.variant});
    if (trial.skipped) make_printable({&*trial.skipped});
  }
  if (!machine.settings) return;
  CudaSettings settings;
  for (const auto& [name, value] : *machine.settings) settings[printable(name)] = printable(value);
  machine.settings = settings;
}

std::string function_or_address(const FrameRecord& frame) {
  if (!frame.function.empty()) return frame.function;
  return fmt::format("{}+{:#x}", frame.module.substr(frame.module.find_last_of("/\\") + 1), frame.address);
}

// Nothing for a time too far from the recording to belong to it.
std::optional<Nanos> since_origin(const Trace& trace, Nanos time) {
  constexpr Nanos farthest = 366LL * 24 * 3600 * second;
  const auto offset = static_cast<Nanos>(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(trace.origin));
  if (offset < -farthest || offset > farthest) return std::nullopt;
  return offset;
}

}  // namespace

template <typename Record>
std::optional<Record> Assembler::decode(Decoder& decoder, Record record) {
  decoder(record);
  // A fact with a newer choice keeps its other fields; an event of a newer kind would be misread.
  constexpr bool is_fact = Is<Record, Machine> || Is<Record, Provenance>;
  if (!decoder.damaged() && (is_fact || !decoder.met_newer_choice())) return record;
  ++builder_.trace().skipped_records;
  return std::nullopt;
}

void Assembler::take(RecordType type, Decoder& record) {
  const auto add_named = [&](auto decoded) {
    if (!decoded) return;
    decoded->name = name_for(decoded->name);
    builder_.add(*decoded);
  };
  switch (type) {
    case RecordType::part_start:
    case RecordType::part_end:
    case RecordType::part_resumed:
    case RecordType::file_end:
    case RecordType::progress: take_mark(type, record); break;
    case RecordType::pending:
    case RecordType::settled: take_pending(type, record); break;
    case RecordType::name: take_name(record); break;
    case RecordType::call: add_named(decode<CallRecord>(record)); break;
    case RecordType::range: add_named(decode<RangeRecord>(record)); break;
    case RecordType::operation:
      if (auto decoded = decode<OperationRecord>(record)) {
        decoded->operation.name = name_for(decoded->operation.name);
        builder_.add(*decoded);
      }
      break;
    case RecordType::call_detail:
      if (auto detail = decode<CallDetailRecord>(record)) {
        if (detail->stack != no_index) detail->stack = stack_for(detail->process, detail->stack);
        builder_.add(*detail);
      }
      break;
    case RecordType::stream:
      if (const auto stream = decode<StreamRecord>(record)) builder_.add(*stream);
      break;
    case RecordType::overhead:
      if (const auto overhead = decode<OverheadRecord>(record)) builder_.add(*overhead);
      break;
    case RecordType::sleep:
      if (const auto sleep = decode<SleepRecord>(record)) builder_.add(*sleep);
      break;
    case RecordType::stack:
      if (const auto stack = decode<StackRecord>(record)) take_stack(*stack);
      break;
    case RecordType::host_sample:
      if (auto sample = decode<HostSampleRecord>(record)) {
        sample->stack = stack_for(sample->thread.process, sample->stack);
        samples_.push_back(*sample);
      }
      break;
    case RecordType::reading:
    case RecordType::counters:
    case RecordType::allocation: take_measurement(type, record); break;
    default: take_fact(type, record);
  }
}

void Assembler::take_measurement(RecordType type, Decoder& decoder) {
  if (type == RecordType::reading) {
    if (const auto reading = decode<ReadingRecord>(decoder)) readings_.push_back(*reading);
  } else if (type == RecordType::counters) {
    if (const auto sample = decode<CounterRecord>(decoder)) builder_.add(*sample);
  } else if (auto allocation = decode<AllocationRecord>(decoder)) {
    if (allocation->stack != no_index) allocation->stack = stack_for(allocation->process, allocation->stack);
    builder_.add(*allocation);
  }
}

void Assembler::take_mark(RecordType type, Decoder& decoder) {
  switch (type) {
    case RecordType::part_start:
      leave_part();
      part_ = {};
      names_.clear();
      file_ended_ = false;
      break;
    case RecordType::part_end: part_.ended = true; break;
    case RecordType::part_resumed: part_.ended = false; break;
    case RecordType::file_end: file_ended_ = true; break;
    default:
      if (const auto progress = decode<ProgressRecord>(decoder)) {
        recorded_until_[progress->process] = progress->time;
        if (progress->ends_capture) builder_.end_capture(progress->process, progress->time);
      }
  }
}

void Assembler::take_pending(RecordType type, Decoder& decoder) {
  if (type == RecordType::settled) {
    pending_.erase(decode<std::uint64_t>(decoder).value_or(0));
  } else if (auto pending = decode<PendingRecord>(decoder)) {
    pending->work.operation.name = name_for(pending->work.operation.name);
    pending_[pending->id] = pending->work;
  }
}

void Assembler::leave_part() {
  for (const auto& [id, work] : pending_) builder_.add_untimed(work);
  pending_.clear();
  if (part_.ended) return;
  has_cut_part_ = true;
  if (part_.process && cut_processes_.size() < most_facts_of_a_kind) cut_processes_.push_back(*part_.process);
}

void Assembler::take_fact(RecordType type, Decoder& decoder) {
  Trace& trace = builder_.trace();
  switch (type) {
    case RecordType::process:
      part_.process = decode<Process>(decoder);
      if (part_.process) builder_.name_process(part_.process->id, part_.process->name);
      break;
    case RecordType::machine: trace.machine = decode(decoder, trace.machine).value_or(trace.machine); break;
    case RecordType::provenance: trace.provenance = decode(decoder, trace.provenance).value_or(trace.provenance); break;
    case RecordType::gpu: take_gpu(decoder); break;
    case RecordType::trial:
      if (const auto trial = decode<Trial>(decoder); trial && trace.trials.size() < most_facts_of_a_kind) {
        trace.trials.push_back(*trial);
      }
      break;
    case RecordType::loss: trace.complete = false; [[fallthrough]];
    case RecordType::warning:
      if (const auto warning = decode<std::string>(decoder); warning && !warning->empty())
        take_warning(printable(*warning));
      break;
    case RecordType::skipped: {
      const std::uint64_t skipped = decode<std::uint64_t>(decoder).value_or(0);
      trace.skipped_records += skipped;
      break;
    }
    default: break;
  }
}

void Assembler::take_name(Decoder& decoder) {
  NameId id = no_name;
  decoder(id);
  if (const auto text = decode<std::string>(decoder)) names_[id] = builder_.intern(*text);
}

void Assembler::take_gpu(Decoder& decoder) {
  std::vector<Gpu>& gpus = builder_.trace().machine.gpus;
  Decoder again = decoder;
  const auto gpu = decode<Gpu>(decoder);
  if (!gpu) return;
  if (const auto known = std::ranges::find(gpus, gpu->id, &Gpu::id); known != gpus.end()) {
    again(*known);
  } else if (gpus.size() < most_facts_of_a_kind) {
    gpus.insert(std::ranges::upper_bound(gpus, gpu->id, {}, &Gpu::id), *gpu);
  }
}

void Assembler::take_stack(const StackRecord& record) {
  Stack stack;
  for (const FrameRecord& frame : record.frames) {
    stack.push_back(
        {builder_.intern(function_or_address(frame)), builder_.intern(frame.file), frame.line, record.python});
  }
  if (record.python && !stack.empty()) {
    stack.front().source = builder_.intern(record.source);
    stack.front().callee = builder_.intern(record.callee);
  }
  const Index index = stack_for(record.process, record.id);
  builder_.trace().stacks[index] = std::move(stack);
}

// Every process of a job tends to meet the same trouble.
void Assembler::take_warning(const std::string& warning) {
  std::vector<std::string>& warnings = builder_.trace().warnings;
  if (warnings.size() < most_facts_of_a_kind && std::ranges::find(warnings, warning) == warnings.end()) {
    warnings.push_back(warning);
  }
}

NameId Assembler::name_for(NameId stored) const {
  const auto known = names_.find(stored);
  return known == names_.end() ? no_name : known->second;
}

Index Assembler::stack_for(std::int64_t process, Index id) {
  std::vector<Stack>& stacks = builder_.trace().stacks;
  const auto [entry, is_new] = stacks_.try_emplace({process, id}, static_cast<Index>(stacks.size()));
  if (is_new) stacks.emplace_back();
  return entry->second;
}

void Assembler::place_samples(Trace& trace) const {
  std::map<ThreadKey, Index> threads;
  for (Index index = 0; index < trace.threads.size(); ++index) {
    const Thread& thread = trace.threads[index];
    threads[{trace.processes[thread.process].id, thread.id}] = index;
  }
  for (const HostSampleRecord& sample : samples_) {
    auto thread = threads.find(sample.thread);
    // The thread that drives the others may make no call itself.
    if (thread == threads.end() && sample.drives) {
      const auto process = std::ranges::find(trace.processes, sample.thread.process, &Process::id);
      if (process == trace.processes.end()) continue;
      thread = threads.emplace(sample.thread, static_cast<Index>(trace.threads.size())).first;
      trace.threads.push_back({static_cast<Index>(process - trace.processes.begin()), sample.thread.id});
    }
    const auto time = since_origin(trace, sample.time);
    if (thread != threads.end() && time)
      trace.host_samples.push_back({*time, thread->second, sample.stack, sample.drives});
  }
  std::ranges::stable_sort(trace.host_samples, {}, &HostSample::time);
  join_samples(trace);
}

void Assembler::place_readings(Trace& trace) const {
  std::map<std::int64_t, Index> processes;
  for (Index index = 0; index < trace.processes.size(); ++index) processes[trace.processes[index].id] = index;
  for (const ReadingRecord& reading : readings_) {
    const auto process = processes.find(reading.process);
    const auto start = since_origin(trace, reading.start);
    const auto end = since_origin(trace, reading.end);
    if (process == processes.end() || !start || !end || *end < *start || !std::isfinite(reading.value)) continue;
    trace.readings.push_back({*start, *end, reading.value, process->second, reading.device, reading.metric});
  }
  std::ranges::stable_sort(trace.readings, {}, &Reading::start);
}

Trace Assembler::finish(const std::string& damage) && {
  leave_part();
  Trace trace = std::move(builder_).finish();
  // A damaged file may have lost the very records that ended a part or settled an operation.
  if (!damage.empty()) {
    trace.warnings.push_back(damage + " The report covers what is whole.");
  } else if (has_cut_part_) {
    trace.warnings.push_back(warn_of_cut_parts(cut_processes_));
  }
  for (std::string& warning : warn_of_untimed_work(trace, recorded_until_))
    trace.warnings.push_back(std::move(warning));
  if (!damage.empty() || has_cut_part_ || !trace.untimed.empty()) trace.complete = false;
  make_facts_printable(trace);
  recognise_framework(trace);
  place_samples(trace);
  place_readings(trace);
  return trace;
}

}  // namespace dispatchprobe::store
