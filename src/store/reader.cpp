#include "store/reader.hpp"

#include <fmt/core.h>

#include <limits>
#include <sstream>

#include "base/text.hpp"
#include "store/assembler.hpp"
#include "store/chunks.hpp"
#include "store/fields.hpp"

namespace dispatchprobe::store {
namespace {

// Analysis peaks at about 190 bytes an event. The rest is room for growing arrays, and for other programs.
constexpr std::uint64_t memory_for_an_event = 256;

// The records that come with every launch, or as often.
bool is_event(RecordType type) {
  return type == RecordType::operation || type == RecordType::call || type == RecordType::call_detail ||
         type == RecordType::range || type == RecordType::overhead || type == RecordType::sleep ||
         type == RecordType::counters || type == RecordType::allocation;
}

// Calls take(type, decoder) for each record of a known type. False where the chunk ends inside a record.
template <typename Take>
bool for_each_record(std::string_view chunk, Take take) {
  if (take_number(chunk) != static_cast<std::uint64_t>(ChunkKind::records)) return true;
  PreviousByType previous{};
  while (!chunk.empty()) {
    const auto type = take_number(chunk);
    const auto size = take_number(chunk);
    if (!type || !size || *size > chunk.size()) return false;
    if (*type < record_type_limit) {
      Decoder decoder(chunk.substr(0, *size), previous[*type]);
      take(static_cast<RecordType>(*type), decoder);
    }
    chunk.remove_prefix(*size);
  }
  return true;
}

Trace read_stream(std::istream& file, std::string_view name, std::optional<std::uint64_t> memory) {
  ChunkReader chunks(file, name);
  Assembler assembler;
  std::uint64_t damaged = 0;
  std::uint64_t events = 0;
  const std::uint64_t most_events = memory.value_or(std::numeric_limits<std::uint64_t>::max()) / memory_for_an_event;
  std::uint64_t chunks_found = 0;  // before the one that ends the file
  std::uint64_t chunks_written = 0;
  const auto take = [&](RecordType type, Decoder& record) {
    if (type == RecordType::file_end && record.has_later_fields()) {
      record(chunks_written);
      chunks_found = chunks.whole_chunks() - 1;
    }
    if (is_event(type)) ++events;
    if (events <= most_events || (!is_event(type) && type != RecordType::pending)) assembler.take(type, record);
  };
  while (const auto chunk = chunks.next()) {
    if (!for_each_record(*chunk, take)) ++damaged;
  }
  damaged += chunks.damaged_chunks();

  std::string damage;
  if (damaged > 0) {
    damage = fmt::format("The file is damaged: {} could not be read.", counted(damaged, "chunk"));
  } else if (chunks.ended_inside_chunk() || !assembler.saw_file_end()) {
    damage = "The file is cut short.";
  } else if (chunks_found < chunks_written) {
    damage = fmt::format("The file is damaged: {} missing.",
                         counted(chunks_written - chunks_found, "chunk is", "chunks are"));
  } else if (chunks_found > chunks_written) {
    damage = fmt::format("The file is damaged: it has {} too many.", counted(chunks_found - chunks_written, "chunk"));
  }
  Trace trace = std::move(assembler).finish(damage);
  if (events > most_events) {
    trace.complete = false;
    trace.warnings.push_back(
        fmt::format("Only the first {} of {} events were read: all would need {} of memory, and {} is free. Capture "
                    "less with --duration, or read the file on a larger machine.",
                    format_count(most_events), format_count(events), format_size(events * memory_for_an_event),
                    format_size(*memory)));
  }
  return trace;
}

}  // namespace

bool is_recording(const std::filesystem::path& path) {
  std::string start(signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == signature;
}

Trace read_recording(const std::filesystem::path& path, std::optional<std::uint64_t> memory) {
  std::ifstream file = open_for_reading(path);
  return read_stream(file, path.string(), memory);
}

Trace read_recording_bytes(std::string_view bytes, std::string_view name) {
  std::istringstream file{std::string(bytes)};
  return read_stream(file, name, std::nullopt);
}

std::vector<StackRecord> read_stacks(const std::filesystem::path& path) {
  std::ifstream file = open_for_reading(path);
  ChunkReader chunks(file, path.string());
  std::vector<StackRecord> stacks;
  while (const auto chunk = chunks.next()) {
    for_each_record(*chunk, [&](RecordType type, Decoder& record) {
      if (type != RecordType::stack) return;
      StackRecord stack;
      record(stack);
      if (!record.damaged() && !stack.python) stacks.push_back(std::move(stack));
    });
  }
  return stacks;
}

}  // namespace dispatchprobe::store
