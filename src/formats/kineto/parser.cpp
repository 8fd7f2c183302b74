#include "formats/kineto/parser.hpp"

#include <simdjson.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "formats/kineto/loose_json.hpp"
#include "formats/kineto/numbers.hpp"
#include "formats/limits.hpp"

namespace dispatchprobe::formats {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::size_t batch_bytes = 128 * kibibyte;

template <typename Value, std::size_t count>
using KeyTable = std::array<std::pair<std::string_view, Value>, count>;

template <typename Value, std::size_t count>
Value entry_for(std::string_view key, const KeyTable<Value, count>& table, Value otherwise = {}) {
  const auto found = std::ranges::find(table, key, &std::pair<std::string_view, Value>::first);
  return found == table.end() ? otherwise : found->second;
}

constexpr auto event_id_arguments = std::to_array<std::pair<std::string_view, KinetoEvent::Id KinetoEvent::*>>({
    {"correlation", &KinetoEvent::correlation},
    {"device", &KinetoEvent::device},
    {"stream", &KinetoEvent::stream},
    {"registers per thread", &KinetoEvent::registers},
    {"shared memory", &KinetoEvent::shared_bytes},
    {"bytes", &KinetoEvent::bytes},
    {"channel", &KinetoEvent::channel},
    {"graph id", &KinetoEvent::graph},
    {"wait_on_stream", &KinetoEvent::awaited_stream},
    {"wait_on_cuda_event_record_corr_id", &KinetoEvent::awaited_record},
    {"Device Type", &KinetoEvent::device_type},
    {"Device Id", &KinetoEvent::device},
    {"Addr", &KinetoEvent::address},
    {"Total Allocated", &KinetoEvent::allocated_bytes},
    {"correlation_id", &KinetoEvent::correlation},  // this and the rest are XLA's
    {"cuda_graph_id", &KinetoEvent::graph},
    {"step_num", &KinetoEvent::step},
});

constexpr auto device_limits = std::to_array<std::pair<std::string_view, std::optional<int> Gpu::*>>({
    {"computeMajor", &Gpu::compute_major},
    {"computeMinor", &Gpu::compute_minor},
    {"numSms", &Gpu::sm_count},
    {"warpSize", &Gpu::warp_size},
    {"maxThreadsPerBlock", &Gpu::max_threads_per_block},
    {"maxThreadsPerMultiprocessor", &Gpu::max_threads_per_sm},
    {"regsPerBlock", &Gpu::registers_per_block},
    {"regsPerMultiprocessor", &Gpu::registers_per_sm},
    {"sharedMemPerBlock", &Gpu::shared_bytes_per_block},
    {"sharedMemPerBlockOptin", &Gpu::shared_bytes_per_block_opt_in},
    {"sharedMemPerMultiprocessor", &Gpu::shared_bytes_per_sm},
    {"maxSharedMemoryPerMultiProcessor", &Gpu::shared_bytes_per_sm},
});

// The text must outlive the document.
ondemand::document open_document(ondemand::parser& parser, std::string& json) {
  json.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  return parser.iterate(json.data(), json.size(), json.capacity());
}

// No key that is read holds an escape, and an unread one need not be unescaped.
std::string_view raw_key(const ondemand::field& field) {
  const char* const first = field.key().raw();
  const char* last = first;
  while (*last != '"') ++last;
  return {first, last};
}

std::string_view text_of(ondemand::value& value) {
  if (value.type() != ondemand::json_type::string) return {};
  std::string_view text;
  if (value.get_string().get(text) == simdjson::SUCCESS) return text;
  return "\uFFFD";  // half a surrogate pair
}

// For a string that never needs unescaping.
std::string_view plain_text_of(ondemand::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.starts_with('"') ? token.substr(1, token.rfind('"') - 1) : std::string_view();
}

// A framework may name a thread where Kineto numbers it.
KinetoEvent::Id thread_number(std::string_view token) {
  const KinetoEvent::Id number = id_number(token);
  return number ? number : static_cast<std::uint32_t>(std::hash<std::string_view>{}(trimmed(token)));
}

std::optional<int> small_number(ondemand::value& value) {
  const std::optional<std::int64_t> number = scaled_number(value.raw_json_token(), 0);
  return number && *number >= 0 && std::in_range<int>(*number) ? std::optional(static_cast<int>(*number))
                                                               : std::nullopt;
}

KinetoEvent::Dimensions dimensions_of(ondemand::value& value) {
  if (value.type() != ondemand::json_type::array) return std::nullopt;
  std::array<std::uint32_t, 3> sizes{1, 1, 1};
  std::size_t count = 0;
  for (ondemand::value element : value.get_array()) {
    if (count < sizes.size()) sizes[count++] = static_cast<std::uint32_t>(small_number(element).value_or(0));
  }
  const bool known = count > 0 && std::ranges::count(sizes, 0U) == 0;
  return known ? std::optional(sizes) : std::nullopt;
}

void read_arguments(ondemand::value& arguments, KinetoEvent& event) {
  // Those of operators are most of a file, and hold nothing of use here.
  if (event.category == Category::framework_operator || arguments.type() != ondemand::json_type::object) return;
  for (ondemand::field field : arguments.get_object()) {
    const std::string_view key = raw_key(field);
    if (const auto member = entry_for(key, event_id_arguments)) {
      event.*member = id_number(field.value().raw_json_token());
    } else if (key == "Bytes") {
      event.byte_change = scaled_number(field.value().raw_json_token(), 0);
    } else if (key == "grid") {
      event.grid = dimensions_of(field.value());
    } else if (key == "block") {
      event.block = dimensions_of(field.value());
    } else if (key == "name") {
      event.label = text_of(field.value());
    } else if (key == "Process Group Ranks") {
      event.group = text_of(field.value());
    } else if (key == "kernel_details" || key == "memcpy_details" || key == "memset_details") {
      event.details = text_of(field.value());
    }
  }
}

void read_pid(ondemand::value& value, KinetoEvent& event) {
  event.pid = id_number(value.raw_json_token());
  const std::string_view text = plain_text_of(value);
  event.pid_label = text.substr(0, text.find_last_not_of("0123456789") + 1);
  if (!event.pid && !text.empty())
    event.pid = number_in<std::uint64_t>(text.substr(event.pid_label.size())).value_or(0);
}

// In a unit this large g++ stops inlining the comparisons of keys, which costs a tenth of the whole analysis.
[[gnu::flatten]] KinetoEvent read_event(ondemand::object object) {
  constexpr int microsecond_decimals = 3;  // whatever displayTimeUnit says
  KinetoEvent event;
  for (ondemand::field field : object) {
    const std::string_view key = raw_key(field);
    ondemand::value& value = field.value();
    if (key == "ph") {
      const std::string_view phase = plain_text_of(value);
      event.phase = phase.empty() ? '\0' : phase.front();
    } else if (key == "cat") {
      event.category_name = plain_text_of(value);
      event.category = category_named(event.category_name);
      if (!has_records(event.category)) break;
    } else if (key == "name") {
      event.name = text_of(value);
    } else if (key == "pid") {
      read_pid(value, event);
    } else if (key == "tid") {
      event.tid = thread_number(value.raw_json_token());
    } else if (key == "ts") {
      event.start = scaled_number(value.raw_json_token(), microsecond_decimals);
    } else if (key == "dur") {
      event.duration = scaled_number(value.raw_json_token(), microsecond_decimals);
    } else if (key == "args") {
      read_arguments(value, event);
    }
  }
  return event;
}

Gpu read_device(ondemand::object object, int place) {
  Gpu gpu{.id = place};
  for (ondemand::field field : object) {
    const std::string_view key = raw_key(field);
    if (const auto member = entry_for(key, device_limits)) {
      gpu.*member = small_number(field.value());
      if (gpu.*member == 0 && member != &Gpu::compute_minor) gpu.*member = std::nullopt;
    } else if (key == "id") {
      gpu.id = small_number(field.value()).value_or(place);
    } else if (key == "name") {
      gpu.name = printable(text_of(field.value()));
    } else if (key == "totalGlobalMem") {
      gpu.memory_bytes = id_number(field.value().raw_json_token());
    }
  }
  return gpu;
}

}  // namespace

struct EventParser::Batch {
  Receiver receiver;
  ondemand::parser parser;
  std::string json = "[";         // the events, each followed by a comma
  std::vector<std::size_t> ends;  // where those commas are

  // Returns how many events were read before a fault, if there was one.
  std::size_t read_together() {
    std::size_t count = 0;
    json.back() = ']';
    try {
      ondemand::document document = open_document(parser, json);
      for (ondemand::object object : document.get_array()) {
        const KinetoEvent event = read_event(object);
        receiver(&event);
        ++count;
      }
    } catch (const simdjson::simdjson_error&) {
      return count;
    }
    return count;
  }

  void read_alone(std::string_view event_json) {
    std::string strict = repaired(event_json);
    try {
      ondemand::document document = open_document(parser, strict);
      const KinetoEvent event = read_event(document.get_object());
      receiver(&event);
    } catch (const simdjson::simdjson_error&) {
      receiver(nullptr);
    }
  }
};

EventParser::EventParser(Receiver receiver) : batch_(std::make_unique<Batch>()) {
  batch_->receiver = std::move(receiver);
}

EventParser::~EventParser() = default;

void EventParser::add(std::string_view json, bool irregular) {
  if (irregular) {
    flush();
    batch_->read_alone(json);
    return;
  }
  batch_->json += json;
  batch_->ends.push_back(batch_->json.size());
  batch_->json += ',';
  if (batch_->json.size() >= batch_bytes) flush();
}

void EventParser::flush() {
  std::vector<std::size_t>& ends = batch_->ends;
  if (ends.empty()) return;
  for (std::size_t next = batch_->read_together(); next < ends.size(); ++next) {
    const std::size_t start = (next == 0 ? 0 : ends[next - 1]) + 1;
    batch_->read_alone(std::string_view(batch_->json).substr(start, ends[next] - start));
  }
  batch_->json = "[";
  ends.clear();
}

std::vector<Gpu> parse_device_properties(std::string_view json) {
  std::vector<Gpu> gpus;
  std::string strict = repaired(json);
  ondemand::parser parser;
  try {
    ondemand::document document = open_document(parser, strict);
    for (ondemand::object object : document.get_array()) {
      gpus.push_back(read_device(object, static_cast<int>(gpus.size())));
      if (gpus.size() == limits::devices) break;
    }
  } catch (const simdjson::simdjson_error&) {
    return gpus;
  }
  return gpus;
}

std::optional<int> parse_distributed_info(std::string_view distributed_info, std::string_view key) {
  std::string strict = repaired(distributed_info);
  ondemand::parser parser;
  try {
    ondemand::document document = open_document(parser, strict);
    ondemand::value number = document[key];
    return small_number(number);
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
}

}  // namespace dispatchprobe::formats
