#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "formats/builder/trace_builder.hpp"
#include "formats/nsight/database.hpp"

namespace dispatchprobe::formats {

// A global id packs a machine, a process and a thread, the last two in 24 bits each.
constexpr std::int64_t process_of(std::int64_t global_id) { return global_id >> 24 & 0xFFFFFF; }
constexpr ThreadKey thread_of(std::int64_t global_id) { return {process_of(global_id), global_id & 0xFFFFFF}; }

// What the readers of an export's tables share: its strings and its devices' numbers.
class ExportReader {
 public:
  ExportReader(Database& database, TraceBuilder& builder);

  Rows rows(std::string_view table) { return {database_, table}; }
  TraceBuilder& builder() { return builder_; }

  std::string_view string(std::int64_t id) const;
  NameId name(std::int64_t id);

  // Each process numbers the GPUs that it sees from 0, so this gives the machine's own number for one.
  int gpu(std::int64_t process, std::int64_t cuda_device) const;

 private:
  struct String {
    std::string text;
    NameId name = no_name;  // once it has been interned
  };

  void read_device_numbers();

  Database& database_;
  TraceBuilder& builder_;
  std::unordered_map<std::int64_t, String> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, int> gpus_by_process_;
  std::map<std::int64_t, int> gpus_by_cuda_device_;
};

void read_machine(ExportReader& reader);
void read_gpu_activity(ExportReader& reader);
void read_gpu_metrics(ExportReader& reader);
void read_host_activity(ExportReader& reader);

}  // namespace dispatchprobe::formats
