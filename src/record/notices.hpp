#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"

// What traced processes tell `trace` while they run: lines appended to one file. They inherit no channel from it,
// since launchers close descriptors.
namespace dispatchprobe::record {

enum class NoticeKind {
  started,    // CUDA did. Number: the rank, or -1. Text: the executable's name.
  recording,  // Number: the CUPTI's version. Text: its file.
  part,       // Text: the file that the process writes.
  framework,  // Text: as in Provenance.
  capturing,  // Number: the tracer's clock less platform::steady_time.
  gpu,        // Number: the device. Text: its UUID.
  thread,     // Number: one that submits work.
  launches,   // Number: the percentage that went to the driver, not through the runtime. Sent at the end.
  trouble,    // Text: a warning for the report.
  finished,   // The part is closed. Number: 1 if the capture came to its set end, and 0 if the process did.
  resumed,    // It is open again: the process was about to exec, and that failed.
  nested,     // From another `trace` within the program, which takes what it starts for itself.
  heap,       // Number: when heaptrack began, by platform::steady_time. Text: the file that it writes.
};
constexpr auto enum_names(NoticeKind /*tag*/) {
  return spelt("started", "recording", "part", "framework", "capturing", "gpu", "thread", "launches", "trouble",
               "finished", "resumed", "nested", "heap");
}

struct Notice {
  NoticeKind kind = NoticeKind::started;
  std::int64_t process = 0;
  std::int64_t number = 0;
  std::string text;
};

// From this process. False if it could not be written.
bool send_notice(const std::filesystem::path& file, NoticeKind kind, std::int64_t number, std::string_view text = {});

class NoticeReader {
 public:
  explicit NoticeReader(const std::filesystem::path& file) : file_(file, std::ios::binary) {}

  std::vector<Notice> take_new();

 private:
  std::ifstream file_;
  std::string unfinished_line_;
};

}  // namespace dispatchprobe::record
