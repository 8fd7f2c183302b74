#pragma once

#include <optional>
#include <string>
#include <string_view>

// The formats that dispatchprobe knows and does not read.
namespace dispatchprobe::formats {

// Where a format leaves its mark.
enum class Mark {
  first_bytes,
  file_name_end,
  table,          // of SQLite
  top_level_key,  // of JSON
  category,       // of a Chrome trace's event
  process,        // the pid of such an event, or the name that it gives a process
};

// If `text` shows such a format, what to say after the file's name: what it is, and a next step.
std::optional<std::string> foreign_format(Mark where, std::string_view text);

// The same for Perfetto's protobuf, which has no signature, by how its first bytes parse.
std::optional<std::string> perfetto_format(std::string_view head);

}  // namespace dispatchprobe::formats
