#include "jobs/load_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <string>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/import.hpp"
#include "platform/files.hpp"
#include "store/reader.hpp"

namespace dispatchprobe::jobs {
namespace {

std::filesystem::file_type type_of_input(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw BadInput(fmt::format("{} cannot be opened: {}.", printable(path.string()), error.message()));
  return status.type();
}

Trace load_regular_file(const std::filesystem::path& path) {
  return store::is_recording(path) ? store::read_recording(path) : formats::import_trace(path);
}

// The readers look at a file more than once.
Trace load_from_pipe(const std::filesystem::path& path) {
  const platform::TemporaryFolder scratch;
  const std::filesystem::path copy = scratch.path() / path.filename();
  std::ifstream in(path, std::ios::binary);
  std::ofstream out(copy, std::ios::binary);
  if (in.peek() != std::ifstream::traits_type::eof()) out << in.rdbuf();
  if (!out.flush()) {
    throw BadInput(fmt::format("{} cannot be copied to a temporary folder. Make room there, or save it as a file.",
                               printable(path.string())));
  }
  return load_regular_file(copy);
}

// Pads each run of digits, so that plain comparison orders them by value.
std::string natural_order_key(const std::filesystem::path& path) {
  constexpr std::size_t padded_digits = 20;
  const std::string name = path.filename().string();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(padded_digits - std::min(digits, padded_digits), '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key + name;
}

// A trace is often beside another form of itself, which is not another rank.
bool has_twin_to_read(const std::filesystem::path& path) {
  std::filesystem::path twin = path;
  if (path.extension() == ".gz") return std::filesystem::exists(twin.replace_extension());
  if (path.extension() != ".nsys-rep" && path.extension() != ".qdrep") return false;
  return std::filesystem::exists(twin.replace_extension(".sqlite")) ||
         std::filesystem::exists(twin.replace_extension(".sqlite.gz"));
}

std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> traces;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    std::error_code broken_link;
    const std::filesystem::path& path = entry.path();
    if (!entry.is_regular_file(broken_link) || path.filename().string().starts_with('.')) continue;
    if ((store::is_recording(path) || formats::looks_like_trace(path)) && !has_twin_to_read(path)) {
      traces.push_back(path);
    }
  }
  const std::string name = printable(folder.string());
  if (error) throw BadInput(fmt::format("{} cannot be listed: {}.", name, error.message()));
  if (traces.empty()) {
    throw BadInput(fmt::format("{} has no traces directly in it. Give the folder that has them, or the files.", name));
  }
  std::ranges::sort(traces, {}, natural_order_key);
  return traces;
}

}  // namespace

Trace load_trace(const std::filesystem::path& path) {
  const std::filesystem::file_type type = type_of_input(path);
  if (type == std::filesystem::file_type::regular) return load_regular_file(path);
  if (type == std::filesystem::file_type::fifo) return load_from_pipe(path);
  const bool is_folder = type == std::filesystem::file_type::directory;
  throw BadInput(
      fmt::format("{} is {}. Give one trace.", printable(path.string()), is_folder ? "a folder" : "not a file"));
}

std::vector<std::filesystem::path> list_traces(std::span<const std::filesystem::path> arguments) {
  std::vector<std::filesystem::path> traces;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& argument : arguments) {
    const bool is_folder = type_of_input(argument) == std::filesystem::file_type::directory;
    for (const std::filesystem::path& path : is_folder ? traces_in(argument) : std::vector{argument}) {
      std::error_code is_pipe;
      const std::filesystem::path real = std::filesystem::canonical(path, is_pipe);
      if (seen.insert(is_pipe ? path : real).second) traces.push_back(path);
    }
  }
  if (traces.empty()) throw BadInput("No trace was named. Give a file, or a folder of them.");
  return traces;
}

}  // namespace dispatchprobe::jobs
