#include "workload/patterns/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/named_rows.hpp"
#include "base/text.hpp"
#include "model/plan.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::workload {
namespace {

const PatternOption& option_named(std::string_view name) { return row_named(all_pattern_options(), name, "option"); }

}  // namespace

std::span<const PatternOption> all_pattern_options() {
  using enum ValueKind;
  static const std::vector<PatternOption> table{
      {"streams", count, "streams, or branches", 1, most_streams - 1},
      {"rounds", count, "times that the work repeats in a pass; for tree, its levels", 1, most_steps},
      {"count", count, "kernels, copies, tiles, items, turns, roots or jobs", 1, 1'000'000},
      {"bytes", size, "size of a copy or buffer", 1, most_buffer_bytes},
      {"urgent-bytes", size, "size of the urgent copy", 1, gibibyte},
      {"kernel-time", time, "how long each block of a timed kernel runs", 0, longest_step},
      {"host-time", time, "how long each piece of host work or callback takes", 0, longest_step},
      {"grid", count, "blocks a kernel", 1, most_grid_blocks},
      {"block", count, "threads a block", 1, most_block_threads},
      {"shared-memory", size, "dynamic shared memory a block", 0, gibibyte},
      {"memory", choice, "kind of host memory", 0, 0, {"pinned", "write-combined", "pageable"}},
      {"direction", choice, "which way the copies go", 0, 0, {"h2d", "d2h", "d2d"}},
      {"order", choice, "order of issue across streams", 0, 0, {"depth", "breadth", "rotated"}},
      {"stream-kind", choice, "kind of stream", 0, 0, {"non-blocking", "blocking", "legacy", "per-thread"}},
      {"beside", choice, "the long work that urgent jobs meet", 0, 0, {"kernel", "copy", "host-function"}},
      {"work", choice, "what limits the kernel", 0, 0, {"memory", "compute"}},
      {"registers", choice, "one load in flight a thread, or many", 0, 0, {"few", "many"}},
      {"divergent", flag, "neighbouring threads take different branches"},
      {"host-threads", flag, "issue each stream's work from a thread of its own"},
      {"callback", flag, "end each round with a host function"},
      {"default-stream-work", flag,
       "follow each round with a memset in the legacy default stream; makes streams blocking"},
      {"connections", count, "set CUDA_DEVICE_MAX_CONNECTIONS", 1, most_connections},
      {"copy-connections", count, "set CUDA_DEVICE_MAX_COPY_CONNECTIONS", 1, most_connections},
  };
  return table;
}

std::uint64_t parse_value(const PatternOption& option, std::string_view text) {
  std::uint64_t value = 0;
  try {
    value = option.kind == ValueKind::size   ? parse_size(text)
            : option.kind == ValueKind::time ? static_cast<std::uint64_t>(parse_duration(text))
                                             : parse_count(text);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("--{}: {}", option.name, error.what()));
  }
  if (value >= option.least && value <= option.most) return value;
  throw BadInput(fmt::format("--{} {} is out of range. Choose from {} to {}.", option.name, text,
                             format_value(option, option.least), format_value(option, option.most)));
}

std::string format_value(const PatternOption& option, std::uint64_t value) {
  if (option.kind == ValueKind::size) return format_size(value);
  return option.kind == ValueKind::time ? format_duration(static_cast<Nanos>(value)) : std::to_string(value);
}

Settings::Settings(OptionValues values) : values_(std::move(values)) {
  for (const auto& [name, value] : values_) {
    const PatternOption& option = option_named(name);
    if (value.empty()) continue;
    if (option.is_numeric()) parse_value(option, value);
    if (option.kind == ValueKind::choice && std::ranges::find(option.choices, value) == option.choices.end()) {
      throw BadInput(fmt::format("--{} cannot be '{}'. {}", name, value, suggestion(value, option.choices)));
    }
  }
}

bool Settings::has(std::string_view name) const {
  const auto value = values_.find(name);
  return value != values_.end() && !value->second.empty();
}

std::uint64_t Settings::number(std::string_view name) const { return parse_value(option_named(name), text(name)); }

const std::string& Settings::text(std::string_view name) const { return values_.at(std::string(name)); }

}  // namespace dispatchprobe::workload
