#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::store {

// Appends one part to a .dprobe file, which it creates, private to the user, if it is absent or empty. A chunk that
// an earlier writer left unfinished is cut off first. One writer at a time, on one thread at a time.
// Anything that writes throws BadInput if the disk refuses.
class Writer {
 public:
  explicit Writer(const std::filesystem::path& path);
  ~Writer();  // writes nothing: a part that was not ended reads as incomplete

  // Records name things by these ids, which hold within this part.
  NameId intern(std::string_view name);
  void name_process(std::int64_t process, std::string_view name);

  void add(const StreamRecord& record);
  void add(const OperationRecord& record);
  void add(const CallRecord& record);
  void add(const CallDetailRecord& record);
  void add(const RangeRecord& record);
  void add(const OverheadRecord& record);
  void add(const SleepRecord& record);
  void add(const StackRecord& record);
  void add(const HostSampleRecord& record);
  void add(const ReadingRecord& record);
  void add(const CounterRecord& record);
  void add(const AllocationRecord& record);
  void add(const ProgressRecord& record);
  void add(const PendingRecord& record);
  void settle(std::uint64_t pending_id);  // its operation has been added

  // What these state replaces what was stated before; what they leave unknown is kept.
  void add(const Machine& machine);
  void add(const Gpu& gpu);
  void add(const Provenance& provenance);

  void add(const Trial& trial);
  void warn(std::string_view warning);
  void count_skipped(std::uint64_t records);
  void report_loss(std::string_view warning);  // it makes the recording incomplete; empty if a warning says why

  void flush();        // all that was added now survives a crash of this process
  void end_part();     // another writer will follow
  void resume_part();  // takes end_part back
  void end_file();     // ends this part too

 private:
  class State;
  std::unique_ptr<State> state_;
};

// What only the command that started the recording knows.
struct ClosingFacts {
  Provenance provenance;
  Machine machine;
  std::vector<Trial> trials;
  std::vector<std::string> warnings;
  bool misses_a_process = false;  // one that could not be traced at all
  std::vector<CounterRecord> counters;
};

// Appends the facts and ends the file, whether or not a traced process has written to it.
void end_recording(const std::filesystem::path& path, const ClosingFacts& facts);

// Appends the whole chunks of a recording that has not been ended to another such.
void append_parts(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace dispatchprobe::store
