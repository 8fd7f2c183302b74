#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "analysis/attribution/range_names.hpp"
#include "analysis/picture/stages.hpp"
#include "base/symbol_names.hpp"
#include "model/range_tree.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_flames = 1500;
constexpr std::size_t most_flame_frames = 48;

// Ranges, then functions, then the GPU's work, merged by name.
class FlameTree {
 public:
  explicit FlameTree(const Trace& trace) : trace_(trace), names_(trace), ranges_(trace, names_.alias) {}

  void add(const Operation& operation, Nanos gpu_ns, Nanos idle_ns) {
    const Call* call = operation.call == no_index ? nullptr : &trace_.calls[operation.call];
    const Index caller = call == nullptr ? root : node_of(call->thread, call->start, call->stack);
    const auto [leaf, is_new] = leaves_.try_emplace({caller, operation.kind, operation.name});
    if (is_new) leaf->second = child_of(caller, leaf_name(operation));
    nodes_[leaf->second].flame.gpu_ns += gpu_ns;
    nodes_[leaf->second].flame.idle_ns += idle_ns;
  }

  void add(const HostSample& sample) {
    const Index node = node_of(sample.thread, sample.time, sample.stack);
    ++nodes_[node].flame.samples;
  }

  // The largest nodes, each before its children. Empty where no work has a caller.
  std::vector<Picture::Flame> finish() {
    for (std::size_t index = nodes_.size(); index-- > 1;) {
      Picture::Flame& parent = nodes_[nodes_[index].parent].flame;
      parent.gpu_ns += nodes_[index].flame.gpu_ns;
      parent.idle_ns += nodes_[index].flame.idle_ns;
      parent.samples += nodes_[index].flame.samples;
    }
    std::vector<Picture::Flame> flames;
    if (std::ranges::none_of(nodes_, [](const Node& node) { return node.flame.depth > 1; })) return flames;
    const std::vector<bool> kept = largest();
    for (std::vector<Index> open{root}; !open.empty();) {
      const Node& node = nodes_[open.back()];
      open.pop_back();
      flames.push_back(node.flame);
      for (const auto& [name, child] : std::views::reverse(node.children)) {
        if (kept[child]) open.push_back(child);
      }
    }
    return flames;
  }

 private:
  struct Node {
    Picture::Flame flame;
    Index parent = no_index;  // comes before it
    std::map<std::string, Index> children;
  };
  static constexpr Index root = 0;

  std::string leaf_name(const Operation& operation) const {
    if (operation.kind != OperationKind::kernel) return operation.kind == OperationKind::copy ? "[copy]" : "[memset]";
    return operation.whole_graph ? "[graph]" : short_name(trace_.names[operation.name]);
  }

  Index child_of(Index parent, std::string_view label) {
    std::string name = label.empty() ? "[unnamed]" : clipped_name(std::string(label));
    const auto [child, is_new] = nodes_[parent].children.try_emplace(name, static_cast<Index>(nodes_.size()));
    const Index index = child->second;
    if (is_new) nodes_.push_back({{.name = std::move(name), .depth = nodes_[parent].flame.depth + 1}, parent});
    return index;
  }

  Index node_of(Index thread, Nanos time, Index stack) {
    const Index range = ranges_.node_at(thread, time);
    const auto [caller, is_new] = callers_.try_emplace({range, stack}, root);
    Index& node = caller->second;
    if (!is_new) return node;
    for (const NameId name : ranges_.path_of(range)) {
      const auto pattern = names_.patterns.find(name);
      node = child_of(node, pattern != names_.patterns.end() ? pattern->second : trace_.names[name]);
    }
    if (stack == no_index) return node;
    const Stack& frames = trace_.stacks[stack];
    for (std::size_t depth = std::min(frames.size(), most_flame_frames); depth-- > 0;)
      node = child_of(node, bare_function_name(trace_.names[frames[depth].function]));
    return node;
  }

  // No child outweighs its parent, so the kept nodes are connected.
  std::vector<bool> largest() const {
    const Picture::Flame& all = nodes_[root].flame;
    std::vector<std::pair<double, Index>> order;
    order.reserve(nodes_.size());
    for (Index index = 0; index < nodes_.size(); ++index) {
      const Picture::Flame& flame = nodes_[index].flame;
      order.emplace_back(-std::max({share_of(flame.gpu_ns, all.gpu_ns), share_of(flame.idle_ns, all.idle_ns),
                                    share_of(flame.samples, all.samples)}),
                         index);
    }
    std::ranges::sort(order);
    std::vector<bool> kept(nodes_.size());
    for (std::size_t place = 0; place < std::min(order.size(), most_flames); ++place) kept[order[place].second] = true;
    return kept;
  }

  const Trace& trace_;
  RangeNames names_;
  RangeTree ranges_;
  std::vector<Node> nodes_{Node{.flame = {.name = "all"}}};
  std::map<std::pair<Index, Index>, Index> callers_;  // by range and stack
  std::map<std::tuple<Index, OperationKind, NameId>, Index> leaves_;
};

}  // namespace

std::vector<Picture::Flame> flames_of(const Subject& subject) {
  const Trace& trace = subject.trace;
  const Graph& graph = subject.graph;
  if (trace.provenance.synthetic || (trace.ranges.empty() && trace.stacks.empty())) return {};
  FlameTree tree(trace);
  const auto on_device = [&](const Operation& operation) {
    return graph.window.scope.holds(trace.streams[operation.stream]) && span_of(operation).meets(graph.window.span);
  };
  Nanos busy_until = graph.window.span.start;
  for (const Operation& operation : trace.operations) {
    if (!on_device(operation)) continue;
    const Span span = span_of(operation).within(graph.window.span);
    tree.add(operation, span.length(), subject.idle_within({busy_until, span.start}));
    busy_until = std::max(busy_until, span.end);
  }
  for (const HostSample& sample : trace.host_samples) {
    const bool ours = trace.threads[sample.thread].process == graph.window.scope.process;
    if (ours && Span{sample.time, sample.time}.meets(graph.window.span)) tree.add(sample);
  }
  return tree.finish();
}

}  // namespace dispatchprobe::analysis
