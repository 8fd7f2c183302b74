#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "analysis/attribution/range_names.hpp"
#include "analysis/picture/stages.hpp"
#include "base/symbol_names.hpp"
#include "model/range_tree.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_flames = 1500;
constexpr std::size_t most_flame_frames = 48;

// What one thread did, in order of time.
struct ThreadDiary {
  std::vector<const Call*> calls;  // none inside another
  std::vector<const HostSample*> samples;
  Coverage asleep;
};

std::vector<ThreadDiary> diaries_of(const Trace& trace) {
  std::vector<ThreadDiary> diaries(trace.threads.size());
  for (const Call& call : trace.calls) {
    std::vector<const Call*>& calls = diaries[call.thread].calls;
    if (calls.empty() || call.start >= calls.back()->end) calls.push_back(&call);
  }
  for (const HostSample& sample : trace.host_samples) diaries[sample.thread].samples.push_back(&sample);
  for (const Sleep& sleep : trace.sleeps) diaries[sleep.thread].asleep.add(span_of(sleep));
  return diaries;
}

// Ranges, then lines of functions, then the GPU's work or what the host did while it idled, merged by name.
class FlameTree {
 public:
  explicit FlameTree(const Subject& subject)
      : subject_(subject),
        trace_(subject.trace),
        names_(trace_),
        ranges_(trace_, names_.alias),
        diaries_(diaries_of(trace_)) {}

  // The device was idle in `before`. Only the part after the operation's call began is the operation's own.
  void add(const Operation& operation, Nanos gpu_ns, Span before) {
    const Call* call = operation.call == no_index ? nullptr : &trace_.calls[operation.call];
    const Index caller = call == nullptr ? root : node_of(*call);
    const Nanos called = call == nullptr ? before.start : before.clamp(call->start);
    const auto [leaf, is_new] = leaves_.try_emplace({caller, operation.kind, operation.name});
    if (is_new) leaf->second = child_of(caller, leaf_name(operation));
    nodes_[leaf->second].flame.gpu_ns += gpu_ns;
    nodes_[leaf->second].flame.idle_ns += subject_.idle_within({called, before.end});
    if (call != nullptr) add_idle(call->thread, {before.start, called});
  }

  // The device was idle, and this thread was the one to wait for.
  void add_idle(Index thread, Span span) {
    if (span.length() == 0) return;
    const std::vector<const Call*>& calls = diaries_[thread].calls;
    for (auto call = std::ranges::upper_bound(calls, span.start, {}, &Call::end);
         call != calls.end() && (*call)->start < span.end; ++call) {
      const Span inside = span_of(**call).within(span);
      add_idle_between_calls(thread, {span.start, inside.start});
      book_idle(node_of(**call), trace_.names[(*call)->name], subject_.idle_within(inside));
      span.start = inside.end;
    }
    add_idle_between_calls(thread, span);
  }

  void add(const HostSample& sample) {
    const Index node = node_of(ranges_.node_at(sample.thread, sample.time), sample.stack);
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
    return operation.whole_graph ? "[graph]" : clipped_name(short_name(trace_.names[operation.name]));
  }

  std::string frame_name(const Frame& frame) const {
    const std::string& name = trace_.names[frame.function];
    const std::string function = clipped_name(frame.python ? name : std::string(bare_function_name(name)));
    const std::string& path = trace_.names[frame.file];
    const std::string file = clipped_name(path.substr(path.find_last_of("/\\") + 1));
    const std::string place = frame.line == 0 || file.empty() ? file : fmt::format("{}:{}", file, frame.line);
    return function.empty() || place.empty() ? function + place : fmt::format("{} ({})", function, place);
  }

  Index child_of(Index parent, std::string name) {
    if (name.empty()) name = "[unnamed]";
    const auto [child, is_new] = nodes_[parent].children.try_emplace(name, static_cast<Index>(nodes_.size()));
    const Index index = child->second;
    if (is_new) nodes_.push_back({{.name = std::move(name), .depth = nodes_[parent].flame.depth + 1}, parent});
    return index;
  }

  Index node_of(const Call& call) { return node_of(ranges_.node_at(call.thread, call.start), call.stack); }

  Index node_of(Index range, Index stack) {
    const auto [caller, is_new] = callers_.try_emplace({range, stack}, root);
    Index& node = caller->second;
    if (!is_new) return node;
    for (const NameId name : ranges_.path_of(range)) {
      const auto pattern = names_.patterns.find(name);
      node = child_of(node, clipped_name(pattern != names_.patterns.end() ? pattern->second : trace_.names[name]));
    }
    if (stack == no_index) return node;
    const Stack& frames = trace_.stacks[stack];
    for (std::size_t depth = std::min(frames.size(), most_flame_frames); depth-- > 0;) {
      node = child_of(node, frame_name(frames[depth]));
      if (frames[depth].callee != no_name) node = child_of(node, clipped_name(trace_.names[frames[depth].callee]));
    }
    return node;
  }

  void book_idle(Index parent, std::string_view doing, Nanos time) {
    if (time <= 0) return;
    const auto [leaf, is_new] = idle_leaves_.try_emplace({parent, doing});
    if (is_new) leaf->second = child_of(parent, clipped_name(fmt::format("[{}]", doing)));
    nodes_[leaf->second].flame.idle_ns += time;
  }

  // A sample stands for the part of its range's time that is nearer to it than to another sample.
  void add_idle_between_calls(Index thread, Span span) {
    const ThreadDiary& diary = diaries_[thread];
    const auto book = [&](Index range, Index stack, Span part) {
      const Nanos idle = subject_.idle_within(part);
      const Nanos asleep = std::min(idle, diary.asleep.within(part));
      book_idle(node_of(range, stack), "asleep", asleep);
      book_idle(node_of(range, stack), "host code", idle - asleep);
    };
    Nanos time = span.start;
    ranges_.split(thread, span.start, span.end, [&](Index range, Nanos length) {
      const Nanos end = time + length;
      auto sample = std::ranges::lower_bound(diary.samples, time, {}, &HostSample::time);
      const auto last = std::ranges::lower_bound(diary.samples, end, {}, &HostSample::time);
      if (sample == last) book(range, no_index, {std::exchange(time, end), end});
      for (; sample != last; ++sample) {
        const Nanos until = sample + 1 == last ? end : std::midpoint(sample[0]->time, sample[1]->time);
        book(range, (*sample)->stack, {std::exchange(time, until), until});
      }
    });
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

  const Subject& subject_;
  const Trace& trace_;
  RangeNames names_;
  RangeTree ranges_;
  std::vector<ThreadDiary> diaries_;  // by thread
  std::vector<Node> nodes_{Node{.flame = {.name = "all"}}};
  std::map<std::pair<Index, Index>, Index> callers_;  // by range and stack
  std::map<std::tuple<Index, OperationKind, NameId>, Index> leaves_;
  std::map<std::pair<Index, std::string_view>, Index> idle_leaves_;
};

}  // namespace

std::vector<Picture::Flame> flames_of(const Subject& subject) {
  const Trace& trace = subject.trace;
  const Graph& graph = subject.graph;
  if (trace.provenance.synthetic || (trace.ranges.empty() && trace.stacks.empty())) return {};
  FlameTree tree(subject);
  const auto on_device = [&](const Operation& operation) {
    return graph.window.scope.holds(trace.streams[operation.stream]) && span_of(operation).meets(graph.window.span);
  };
  Nanos busy_until = graph.window.span.start;
  Index last_thread = no_index;
  for (const Operation& operation : trace.operations) {
    if (!on_device(operation)) continue;
    const Span span = span_of(operation).within(graph.window.span);
    tree.add(operation, span.length(), {busy_until, span.start});
    busy_until = std::max(busy_until, span.end);
    if (operation.call != no_index) last_thread = trace.calls[operation.call].thread;
  }
  if (last_thread != no_index) tree.add_idle(last_thread, {busy_until, graph.window.span.end});
  for (const HostSample& sample : trace.host_samples) {
    const bool ours = trace.threads[sample.thread].process == graph.window.scope.process;
    if (ours && Span{sample.time, sample.time}.meets(graph.window.span)) tree.add(sample);
  }
  return tree.finish();
}

}  // namespace dispatchprobe::analysis
