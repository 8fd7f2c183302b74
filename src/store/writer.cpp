#include "store/writer.hpp"

#include <map>

#include "store/chunks.hpp"
#include "store/fields.hpp"

namespace dispatchprobe::store {
namespace {

constexpr std::size_t usual_chunk = mebibyte;

// A program can make names without end. Past this the writer forgets them, and stores again any that recur.
constexpr std::size_t most_remembered_bytes = 8 * mebibyte;
constexpr std::size_t bytes_to_remember_a_name = 80;

}  // namespace

class Writer::State {
 public:
  explicit State(const std::filesystem::path& path) : chunks_(path) { put(RecordType::part_start); }

  template <typename... Values>
  void put(RecordType type, const Values&... values) {
    record_.clear();
    Encoder(record_, previous_.at(static_cast<std::size_t>(type)))(values...);
    if (chunk_.empty()) append_number(chunk_, static_cast<std::uint64_t>(ChunkKind::records));
    append_number(chunk_, static_cast<std::uint64_t>(type));
    append_number(chunk_, record_.size());
    chunk_ += record_;
    if (chunk_.size() >= usual_chunk) flush();
  }

  NameId intern(std::string_view name) {
    if (name.empty()) return no_name;
    if (const auto known = names_.find(name); known != names_.end()) return known->second;
    if (remembered_bytes_ > most_remembered_bytes) {
      names_.clear();
      remembered_bytes_ = 0;
    }
    remembered_bytes_ += name.size() + bytes_to_remember_a_name;
    const auto& [text, id] = *names_.emplace(name, ++last_name_).first;
    put(RecordType::name, id, text);
    return id;
  }

  std::uint64_t chunks_written() const { return chunks_.chunks(); }

  void flush() {
    if (chunk_.empty()) return;
    chunks_.write(chunk_);
    chunk_.clear();
    previous_ = {};
  }

 private:
  ChunkWriter chunks_;
  std::string chunk_;
  std::string record_;
  PreviousByType previous_{};
  std::map<std::string, NameId, std::less<>> names_;
  std::size_t remembered_bytes_ = 0;
  NameId last_name_ = no_name;
};

Writer::Writer(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {}
Writer::~Writer() = default;

NameId Writer::intern(std::string_view name) { return state_->intern(name); }

void Writer::name_process(std::int64_t process, std::string_view name) {
  state_->put(RecordType::process, Process{process, std::string(name)});
}

void Writer::add(const StreamRecord& record) { state_->put(RecordType::stream, record); }
void Writer::add(const OperationRecord& record) { state_->put(RecordType::operation, record); }
void Writer::add(const CallRecord& record) { state_->put(RecordType::call, record); }
void Writer::add(const CallDetailRecord& record) { state_->put(RecordType::call_detail, record); }
void Writer::add(const RangeRecord& record) { state_->put(RecordType::range, record); }
void Writer::add(const OverheadRecord& record) { state_->put(RecordType::overhead, record); }
void Writer::add(const SleepRecord& record) { state_->put(RecordType::sleep, record); }
void Writer::add(const StackRecord& record) { state_->put(RecordType::stack, record); }
void Writer::add(const HostSampleRecord& record) { state_->put(RecordType::host_sample, record); }
void Writer::add(const ReadingRecord& record) { state_->put(RecordType::reading, record); }
void Writer::add(const CounterRecord& record) { state_->put(RecordType::counters, record); }
void Writer::add(const AllocationRecord& record) { state_->put(RecordType::allocation, record); }
void Writer::add(const ProgressRecord& record) { state_->put(RecordType::progress, record); }
void Writer::add(const PendingRecord& record) { state_->put(RecordType::pending, record); }
void Writer::settle(std::uint64_t pending_id) { state_->put(RecordType::settled, pending_id); }
void Writer::add(const Gpu& gpu) { state_->put(RecordType::gpu, gpu); }
void Writer::add(const Provenance& provenance) { state_->put(RecordType::provenance, provenance); }
void Writer::add(const Trial& trial) { state_->put(RecordType::trial, trial); }

void Writer::add(const Machine& machine) {
  state_->put(RecordType::machine, machine);
  for (const Gpu& gpu : machine.gpus) add(gpu);
}

void Writer::warn(std::string_view warning) { state_->put(RecordType::warning, std::string(warning)); }

void Writer::count_skipped(std::uint64_t records) {
  if (records > 0) state_->put(RecordType::skipped, records);
}

void Writer::flush() { state_->flush(); }

void Writer::report_loss(std::string_view warning) { state_->put(RecordType::loss, std::string(warning)); }

void Writer::end_part() {
  state_->put(RecordType::part_end);
  flush();
}

void Writer::resume_part() {
  state_->put(RecordType::part_resumed);
  flush();
}

void Writer::end_file() {
  state_->put(RecordType::part_end);
  state_->put(RecordType::file_end, state_->chunks_written());
  flush();
}

void end_recording(const std::filesystem::path& path, const ClosingFacts& facts) {
  Writer writer(path);
  writer.add(facts.provenance);
  writer.add(facts.machine);
  for (const Trial& trial : facts.trials) writer.add(trial);
  for (const CounterRecord& sample : facts.counters) writer.add(sample);
  for (const std::string& warning : facts.warnings) writer.warn(warning);
  if (facts.misses_a_process) writer.report_loss("");
  writer.end_file();
}

void append_parts(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::ifstream source = open_for_reading(from);
  ChunkReader chunks(source, from.string());
  ChunkWriter destination(to);
  while (const auto frame = chunks.next_frame()) destination.write_frame(*frame);
}

}  // namespace dispatchprobe::store
