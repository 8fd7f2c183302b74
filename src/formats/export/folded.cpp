#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "base/error.hpp"
#include "base/symbol_names.hpp"
#include "base/text.hpp"
#include "formats/export/exporters.hpp"
#include "formats/export/idle_gaps.hpp"
#include "model/range_tree.hpp"

// One line for each distinct stack, as "outer;inner;leaf weight": ranges, then functions, then the GPU's work.
namespace dispatchprobe::formats {
namespace {

class FoldedStacks {
 public:
  explicit FoldedStacks(const Trace& trace) : trace_(trace), ranges_(trace) {}

  void add(const Operation& operation, Nanos weight) {
    const Call* call = operation.call == no_index ? nullptr : &trace_.calls[operation.call];
    const Index range = call != nullptr ? ranges_.node_at(call->thread, call->start) : RangeTree::root;
    weights_[{range, call != nullptr ? call->stack : no_index, leaf_of(operation)}] += weight;
  }

  void add(const HostSample& sample) { ++weights_[{ranges_.node_at(sample.thread, sample.time), sample.stack, ""}]; }

  void write(std::ostream& out) const {
    // Stacks that differ only in their native lines fold into one.
    std::map<std::string, std::int64_t> lines;
    for (const auto& [key, weight] : weights_) lines[line_of(key)] += weight;
    for (const auto& [line, weight] : lines) {
      if (weight > 0) out << line << ' ' << weight << '\n';
    }
  }

 private:
  using Key = std::tuple<Index, Index, std::string_view>;  // range, stack, leaf

  std::string_view leaf_of(const Operation& operation) const {
    if (operation.kind == OperationKind::memset) return "[memset]";
    if (operation.kind == OperationKind::kernel) return trace_.names[operation.name];
    if (operation.direction == CopyDirection::to_device) return "[copy to device]";
    return operation.direction == CopyDirection::to_host ? "[copy to host]" : "[copy]";
  }

  std::string line_of(const Key& key) const {
    const auto& [range, stack, leaf] = key;
    std::string line;
    const auto append = [&](std::string_view name) {
      if (!line.empty()) line += ';';
      std::ranges::replace_copy(name.empty() ? "[unnamed]" : name, std::back_inserter(line), ';', ',');
    };
    for (const NameId name : ranges_.path_of(range)) append(trace_.names[name]);
    if (stack != no_index) {
      std::for_each(trace_.stacks[stack].rbegin(), trace_.stacks[stack].rend(), [&](const Frame& frame) {
        append(frame.python ? python_label(frame) : std::string(function_label(trace_.names[frame.function])));
        if (frame.callee != no_name) append(trace_.names[frame.callee]);
      });
    }
    if (!leaf.empty() || line.empty()) append(function_label(leaf));
    return line;
  }

  std::string python_label(const Frame& frame) const {
    const std::string& path = trace_.names[frame.file];
    return fmt::format("{} ({}:{})", trace_.names[frame.function], path.substr(path.find_last_of("/\\") + 1),
                       frame.line);
  }

  static std::string_view function_label(std::string_view name) {
    return name.find('(') == std::string_view::npos ? name : bare_function_name(name);
  }

  const Trace& trace_;
  RangeTree ranges_;
  std::map<Key, std::int64_t> weights_;
};

}  // namespace

void write_folded(const Trace& trace, Weight weight, std::ostream& out) {
  if (weight == Weight::samples && trace.host_samples.empty()) {
    throw BadInput("the recording has no host samples. Record it with 'dispatchprobe trace --stacks'.");
  }
  if (weight != Weight::samples && trace.operations.empty()) {
    throw BadInput("the recording has no GPU work to weigh. 'dispatchprobe analyze' gives the likely reasons.");
  }
  FoldedStacks stacks(trace);
  switch (weight) {
    case Weight::gpu:
      for (const Operation& operation : trace.operations) stacks.add(operation, operation.end - operation.start);
      break;
    case Weight::idle:
      for_each_idle_gap(trace, [&](const Operation& next, Nanos since) { stacks.add(next, next.start - since); });
      break;
    case Weight::samples:
      for (const HostSample& sample : trace.host_samples) stacks.add(sample);
      break;
    case Weight::memory: break;
  }
  stacks.write(out);
}

void write_folded_memory(const Report& report, std::ostream& out) {
  std::map<std::string, std::int64_t> lines;
  for (const MemoryFigure& figure : report.memory) {
    for (const Holding& holding : figure.at_peak) {
      std::string line(name_of(figure.space));
      for (const auto* names : {&holding.ranges, &holding.chain}) {
        for (const std::string& name : *names) line += ';' + replaced(name, ';', ",");
      }
      if (holding.bytes > 0) lines[line] += holding.bytes;
    }
  }
  if (lines.empty())
    throw BadInput("the recording has no allocations. Record it with 'dispatchprobe trace --memory device'.");
  for (const auto& [line, bytes] : lines) out << line << ' ' << bytes << '\n';
}

}  // namespace dispatchprobe::formats
