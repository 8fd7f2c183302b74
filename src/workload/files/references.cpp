#include "workload/files/references.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::workload {
namespace {

template <typename Map>
std::string nearest_key(std::string_view unknown, const Map& known) {
  std::vector<std::string_view> names;
  names.reserve(known.size());
  for (const auto& entry : known) names.push_back(entry.first);
  return suggestion(unknown, names);
}

}  // namespace

void References::declare_buffer(const std::string& name, const Fields& fields) {
  fields.allow_only(spelt("memory", "size", "parts", "result"));
  const std::uint64_t parts = fields.count("parts", most_slices, 1);
  const std::uint64_t part_bytes = fields.size("size", most_buffer_bytes / parts);
  if (part_bytes == 0) refuse(fields.get("size"), "a buffer needs at least one byte.");
  buffers_[name] = {static_cast<Index>(plan_.buffers.size()), parts};
  plan_.buffers.push_back({name, fields.choice<Memory>("memory"), parts * part_bytes, fields.flag("result")});
}

void References::declare_streams(const std::string& name, const Fields& fields) {
  fields.allow_only(spelt("count", "kind", "priority"));
  const std::uint64_t count = fields.count("count", most_streams, 1);
  if (plan_.streams.size() + count > most_streams)
    refuse(fields.table(), fmt::format("the limit is {} streams.", most_streams));
  streams_[name] = {static_cast<Index>(plan_.streams.size()), count};
  plan_.streams.insert(plan_.streams.end(), count,
                       {fields.choice<StreamKind>("kind"), static_cast<int>(fields.integer("priority", -100, 100, 0))});
}

References::Reference References::split(const toml::node& node, std::string_view key) {
  const std::string text = text_of(node, key);
  const std::size_t bracket = text.find('[');
  if (bracket == std::string::npos) return {text};
  if (!text.ends_with(']')) refuse(node, fmt::format("'{}' lacks its closing ].", text));
  return {std::string(trimmed(text.substr(0, bracket))), text.substr(bracket + 1, text.size() - bracket - 2)};
}

const References::Declared& References::look_up(const Declarations& declared, const toml::node& node,
                                                const std::string& name, std::string_view noun) {
  const auto found = declared.find(name);
  if (found != declared.end()) return found->second;
  refuse(node, fmt::format("'{}' is not declared under [{}]. {}", name, noun, nearest_key(name, declared)));
}

// A sum of products of sizes and counters, which may end in a remainder: 6*round + lane, or step % 2.
std::uint64_t References::evaluate(const toml::node& node, std::string_view expression) const {
  const auto value_of = [&](std::string_view word) -> std::uint64_t {
    if (const auto counter = counters.find(word); counter != counters.end()) return counter->second;
    try {
      return parse_size(word);
    } catch (const BadInput&) {
      refuse(node, fmt::format("'{}' is neither a number nor the counter of a repeat around this step. {}", word,
                               nearest_key(word, counters)));
    }
  };
  const std::vector<std::string_view> sides = split_list(expression, '%');
  if (sides.size() > 1) {
    const std::uint64_t divisor = value_of(sides[1]);
    if (sides.size() > 2 || divisor == 0)
      refuse(node, fmt::format("'{}' may end in one % and a number above 0.", expression));
    return evaluate(node, sides[0]) % divisor;
  }
  std::uint64_t sum = 0;
  for (const std::string_view term : split_list(expression, '+')) {
    std::uint64_t product = 1;
    for (const std::string_view word : split_list(term, '*')) {
      const std::uint64_t factor = value_of(word);
      if (factor != 0 && product > most_buffer_bytes / factor)
        refuse(node, fmt::format("'{}' is larger than any buffer.", expression));
      product *= factor;
    }
    sum += product;
  }
  return sum;
}

std::uint64_t References::part_number(const toml::node& node, const Reference& reference,
                                      const Declared& declared) const {
  const std::uint64_t number = evaluate(node, reference.subscript.value());
  if (number < declared.parts) return number;
  refuse(node, fmt::format("there is no {}[{}]: it is declared with {}, numbered from 0.", reference.name, number,
                           declared.parts));
}

Slice References::slice(const toml::node& node, std::string_view key) {
  if (++slices_ > most_slices)
    refuse(node, fmt::format("the workload has more than the limit of {} slices.", format_count(most_slices)));
  const Reference reference = split(node, key);
  const Declared& declared = look_up(buffers_, node, reference.name, "buffers");
  const std::uint64_t bytes = plan_.buffers[declared.first].bytes;
  if (!reference.subscript) return {declared.first, 0, bytes};
  const std::vector<std::string_view> ends = split_list(*reference.subscript, ':');
  if (ends.size() == 1)
    return {declared.first, part_number(node, reference, declared) * (bytes / declared.parts), bytes / declared.parts};
  const std::uint64_t start = ends[0].empty() ? 0 : evaluate(node, ends[0]);
  const std::uint64_t end = ends[1].empty() ? bytes : evaluate(node, ends[1]);
  if (ends.size() > 2 || start >= end || end > bytes) {
    refuse(node, fmt::format("[{}] is no range within the {} bytes of '{}'. Write [start:end].", *reference.subscript,
                             bytes, reference.name));
  }
  return {declared.first, start, end - start};
}

Index References::stream(const toml::node& node) const {
  const Reference reference = split(node, "stream");
  const Declared& declared = look_up(streams_, node, reference.name, "streams");
  if (reference.subscript) return declared.first + static_cast<Index>(part_number(node, reference, declared));
  if (declared.parts > 1)
    refuse(node, fmt::format("'{0}' is {1} streams. Choose one, as in {0}[0].", reference.name, declared.parts));
  return declared.first;
}

std::string References::numbered_name(const toml::node& node, std::string_view key) const {
  const Reference reference = split(node, key);
  return reference.subscript ? fmt::format("{}[{}]", reference.name, evaluate(node, *reference.subscript))
                             : reference.name;
}

Index References::event(const toml::node& node) {
  const auto [entry, is_new] =
      events_.try_emplace(numbered_name(node, "event"), static_cast<Index>(plan_.events.size()));
  if (is_new) plan_.events.push_back(entry->first);
  return entry->second;
}

std::size_t References::thread(const toml::node* node) {
  const std::size_t number =
      threads_.try_emplace(node == nullptr ? "main" : numbered_name(*node, "thread"), threads_.size()).first->second;
  if (node != nullptr && number >= most_threads) refuse(*node, fmt::format("the limit is {} threads.", most_threads));
  plan_.threads.resize(threads_.size());
  return number;
}

}  // namespace dispatchprobe::workload
