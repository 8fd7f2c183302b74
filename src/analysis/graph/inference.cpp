#include <algorithm>
#include <charconv>

#include "analysis/graph/stages.hpp"

// A task that started late, just as another finished, was waiting for it. What tied them follows from what they are.
namespace dispatchprobe::analysis {
namespace {

constexpr Nanos just_before = 30 * microsecond;  // some ten usual latencies
constexpr Nanos back_to_back = 6 * microsecond;  // too soon for a host function to have run in between
constexpr Nanos timestamp_step = microsecond;    // old profilers write whole microseconds

// Whether unrelated streams can be sharing a channel, for a recording that does not name channels.
bool may_alias(const Graph& graph) {
  std::vector<bool> used(graph.trace.streams.size());
  for (const Task& task : graph.tasks) {
    if (!task.in_graph && graph.on_device(task)) used[graph.operation(task).stream] = true;
  }
  const auto& settings = graph.trace.machine.settings;
  int connections = default_connections;
  const std::string text = setting_of(graph.trace, connections_variable);
  std::from_chars(text.data(), text.data() + text.size(), connections);
  if (std::ranges::count(used, true) > connections) return true;
  // The setting may have been lowered. That is the only reading left where the program orders nothing itself.
  return !settings && std::ranges::none_of(graph.steps, [&](const Step& step) {
    // Recording an event, as a timer does, holds nothing up.
    if (step.activity == Activity::ordering) return graph.trace.calls[step.call].kind != CallKind::event_record;
    return step.activity == Activity::allocation;
  });
}

class LinkFinder {
 public:
  LinkFinder(const Graph& graph, const TaskOrder& order, std::span<const float> peak_loads)
      : graph_(graph), order_(order), peak_loads_(peak_loads), may_alias_(may_alias(graph)) {}

  std::optional<Edge> edge_into(Index index) const {
    const Task& task = graph_.tasks[index];
    const Nanos reach = task.after_callback ? back_to_back : just_before;
    const Span lately{std::max(task.start - task.held_ns, task.start - reach), task.start + timestamp_step};
    const auto began_earlier = [&](Index other) {
      return graph_.tasks[other].start < task.start && !same_stream(other, index);
    };

    if (is_link_copy(task)) {
      const Index copy = order_.last_ending_in(lately, [&](Index other) {
        return began_earlier(other) && is_link_copy(graph_.tasks[other]) && same_device(other, index);
      });
      if (copy != no_index) return Edge{.from = copy, .link = link_between_copies(copy, index), .inferred = true};
    }
    if (task.after_callback) return std::nullopt;

    const auto crowds = [&](Index other) { return began_earlier(other) && leaves_no_room(other, index); };
    const Index from = order_.last_ending_in(
        lately, [&](Index other) { return (other < index && began_earlier(other)) || crowds(other); });
    if (from != no_index) return Edge{.from = from, .link = link_between(from, index), .inferred = true};
    // Blocks move in as those of a full grid drain, some time before it ends.
    const Index running = order_.first_ending_after(task.start, crowds);
    if (running == no_index) return std::nullopt;
    return Edge{.offset = task.start - graph_.tasks[running].end,
                .from = running,
                .link = Link::sms,
                .inferred = true,
                .overlaps = true};
  }

 private:
  static bool is_link_copy(const Task& task) {
    return task.resource == Resource::upload || task.resource == Resource::download;
  }
  const Operation& operation(Index task) const { return graph_.operation(graph_.tasks[task]); }
  bool same_stream(Index one, Index other) const { return operation(one).stream == operation(other).stream; }
  bool same_device(Index one, Index other) const {
    return graph_.stream(graph_.tasks[one]).device == graph_.stream(graph_.tasks[other]).device;
  }

  bool leaves_no_room(Index running, Index waiting) const {
    if (graph_.tasks[running].resource != Resource::sms || is_link_copy(graph_.tasks[waiting])) return false;
    return same_device(running, waiting) && peak_loads_[running] + graph_.tasks[waiting].share >= 1;
  }

  bool through_default_stream(Index one, Index other) const {
    const auto [low, high] =
        std::minmax({graph_.stream(graph_.tasks[one]).role, graph_.stream(graph_.tasks[other]).role});
    return high == StreamRole::legacy_default && low == StreamRole::unknown &&
           graph_.trace.provenance.framework.empty();
  }

  Link link_between_copies(Index from, Index index) const {
    const Task& task = graph_.tasks[index];
    const bool same_engine = graph_.tasks[from].resource == task.resource;
    // An event that nobody identified cannot be told from a queue, but a long copy that was running can.
    const bool dwarfed = same_engine && span_of(graph_.tasks[from]).length() > 10 * span_of(task).length();
    if (task.after_unknown_wait || task.in_graph) return dwarfed ? Link::engine : Link::unknown;
    if (through_default_stream(from, index)) return Link::default_stream;
    if (from < index && operation(index).channel == no_index) return Link::copy_queue;
    return same_engine ? Link::engine : Link::unknown;
  }

  Link link_between(Index from, Index index) const {
    const Task& task = graph_.tasks[index];
    if (from > index) return Link::sms;
    if (task.after_unknown_wait) return Link::event;
    if (task.in_graph || graph_.tasks[from].in_graph || !same_device(from, index)) return Link::unknown;
    if (through_default_stream(from, index)) return Link::default_stream;
    if (leaves_no_room(from, index)) return Link::sms;
    const Index channel = operation(index).channel;
    const bool shares_channel = channel == no_index ? may_alias_ && !task.pageable : channel == operation(from).channel;
    return shares_channel ? Link::channel : Link::unknown;
  }

  const Graph& graph_;
  const TaskOrder& order_;
  std::span<const float> peak_loads_;
  bool may_alias_;
};

}  // namespace

void add_inferred_links(Graph& graph, const TaskOrder& order, std::span<const float> peak_loads) {
  const LinkFinder finder(graph, order, peak_loads);
  std::vector<std::pair<Index, Edge>> found;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    if (graph.tasks[index].held_ns == 0) continue;
    if (const std::optional<Edge> edge = finder.edge_into(index)) found.emplace_back(index, *edge);
  }
  if (found.empty()) return;

  std::vector<Edge> edges;
  edges.reserve(graph.edges.size() + found.size());
  auto next = found.begin();
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const std::span<const Edge> stated = graph.edges_of(index);
    graph.tasks[index].first_edge = static_cast<Index>(edges.size());
    edges.insert(edges.end(), stated.begin(), stated.end());
    if (next != found.end() && next->first == index) edges.push_back((next++)->second);
  }
  graph.edges = std::move(edges);
  fit_latencies(graph);
}

}  // namespace dispatchprobe::analysis
