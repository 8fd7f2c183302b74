#include "analysis/attribution/range_names.hpp"

#include <algorithm>
#include <cctype>

namespace dispatchprobe::analysis {

std::string without_numbers(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  const auto is_letter = [&](std::size_t at) {
    return at < name.size() && std::isalpha(static_cast<unsigned char>(name[at])) != 0;
  };
  std::string pattern;
  std::size_t end = 0;
  for (std::size_t first = 0; (first = name.find_first_of(digits, end)) != std::string_view::npos;) {
    pattern += name.substr(end, first - end);
    end = std::min(name.find_first_not_of(digits, first), name.size());
    if (first > 0 && is_letter(first - 1) && is_letter(end)) {
      pattern += name.substr(first, end - first);
    } else if (!pattern.ends_with('#')) {
      pattern += '#';
    }
  }
  return pattern.append(name.substr(end));
}

std::vector<std::string> annotation_labels(const Trace& trace) {
  std::vector<std::string> labels(trace.names.size());
  std::map<std::string, std::size_t> names_of_pattern;
  for (const Range& range : trace.ranges) {
    if (range.kind != RangeKind::annotation || !labels[range.name].empty()) continue;
    labels[range.name] = without_numbers(trace.names[range.name]);
    ++names_of_pattern[labels[range.name]];
  }
  for (NameId name = 0; name < labels.size(); ++name) {
    if (!labels[name].empty() && names_of_pattern[labels[name]] == 1) labels[name] = trace.names[name];
  }
  return labels;
}

RangeNames::RangeNames(const Trace& trace) : alias(trace.names.size()) {
  std::vector<std::uint32_t> uses(trace.names.size());
  std::vector<Index> first_user(trace.names.size());  // every rank has its own "step 7"
  for (const Range& range : trace.ranges) {
    if (uses[range.name] == 0) first_user[range.name] = range.thread;
    if (first_user[range.name] == range.thread) ++uses[range.name];
  }
  std::map<std::string, NameId> first_of_pattern;
  for (NameId name = 0; name < alias.size(); ++name) {
    alias[name] = name;
    if (uses[name] != 1) continue;
    const auto [first, is_new] = first_of_pattern.try_emplace(without_numbers(trace.names[name]), name);
    alias[name] = first->second;
    if (!is_new) patterns.try_emplace(first->second, first->first);
  }
}

std::map<Index, Coverage> time_in_compilers(const Trace& trace) {
  std::vector<bool> says_so;
  says_so.reserve(trace.names.size());
  for (const std::string& name : trace.names)
    says_so.push_back(name.find("Compile") != std::string::npos && name.find("Compiled") == std::string::npos);
  std::map<Index, Coverage> by_thread;
  for (const Range& range : trace.ranges) {
    if (says_so[range.name]) by_thread[range.thread].add(span_of(range));
  }
  return by_thread;
}

}  // namespace dispatchprobe::analysis
