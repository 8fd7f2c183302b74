#include "analysis/delays.hpp"

#include <algorithm>
#include <map>

#include "analysis/attribution/sites.hpp"
#include "analysis/critical_path.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Time on a step's path or beside it, with the longest piece.
struct Sum {
  Nanos total = 0;
  PathSegment longest;

  void add(const PathSegment& segment) {
    total += segment.span.length();
    if (segment.span.length() > longest.span.length()) longest = segment;
  }
};
using Work = std::pair<NameId, CopyDirection>;

struct Account {
  const Iteration* iteration = nullptr;
  Index last_task = no_index;
  Index last_step = no_index;
  std::map<Cause, Sum> causes;
  std::map<Work, Sum> own;
  std::map<Work, Sum> beside;  // what else the GPU ran meanwhile
  std::vector<std::pair<Nanos, Index>> gaps;
};

// The entry with the most time beyond that of the usual step, and that time.
template <typename Key>
std::pair<Sum, Nanos> most_beyond(const std::map<Key, Sum>& sums, const std::map<Key, Sum>& usual) {
  std::pair<Sum, Nanos> most;
  for (const auto& [key, sum] : sums) {
    const Nanos beyond = sum.total - (usual.contains(key) ? usual.at(key).total : 0);
    if (beyond > most.second) most = {sum, beyond};
  }
  return most;
}

class Accountant {
 public:
  // The accounts are by start.
  Accountant(const Graph& graph, std::vector<Account>& accounts) : graph_(graph), accounts_(accounts) {
    for (const Account& account : accounts)
      reach_.push_back(std::max(reach_.empty() ? no_time : reach_.back(), account.iteration->span.end));
    visit_tasks();
    find_last_steps();
    for (Account& account : accounts) walk(account);
  }

  Work work_of(Index task) const {
    const Operation& operation = graph_.operation(graph_.tasks[task]);
    return {operation.name, operation.direction};
  }

 private:
  template <typename Visit>
  void for_each_meeting(Span span, Visit visit) {
    auto index = static_cast<std::size_t>(std::ranges::lower_bound(reach_, span.start) - reach_.begin());
    for (; index < accounts_.size() && accounts_[index].iteration->span.start <= span.end; ++index)
      visit(accounts_[index]);
  }

  bool is_own(const Iteration& iteration, const Task& task) const {
    const Index index = graph_.operation(task).call;
    if (index == no_index) return true;
    const Call& call = graph_.trace.calls[index];
    return call.start >= iteration.calls.start && call.start < iteration.calls.end &&
           (!graph_.window.by_thread || call.thread == iteration.thread);
  }

  void visit_tasks() {
    for (Index index = 0; index < graph_.tasks.size(); ++index) {
      const Task& task = graph_.tasks[index];
      if (!graph_.on_device(task)) continue;
      for_each_meeting(span_of(task), [&](Account& account) {
        const Iteration& iteration = *account.iteration;
        if (task.operation == iteration.last) account.last_task = index;
        (is_own(iteration, task) ? account.own : account.beside)[work_of(index)].add(
            {span_of(task).within(iteration.span), task.busy_as, index});
      });
    }
  }

  // The first call of the step's thread that ends with the step or after it.
  void find_last_steps() {
    for (Index index = 0; index < graph_.steps.size(); ++index) {
      const Step& step = graph_.steps[index];
      const Nanos since = step.previous == no_index ? no_time : graph_.steps[step.previous].end;
      for_each_meeting({since, step.end}, [&](Account& account) {
        const Iteration& iteration = *account.iteration;
        if (step.thread == iteration.thread && since < iteration.span.end && iteration.span.end <= step.end)
          account.last_step = index;
      });
    }
  }

  void walk(Account& account) const {
    const Span span = account.iteration->span;
    const bool ends_on_gpu = account.last_task != no_index &&
                             (graph_.tasks[account.last_task].end >= span.end || account.last_step == no_index);
    const PathSegment end{span, {}, ends_on_gpu ? account.last_task : no_index, account.last_step};
    walk_path_from(graph_, end, [&](const PathSegment& segment) {
      account.causes[segment.cause].add(segment);
      if (segment.cause == Cause::host && segment.step != no_index &&
          segment.span.end <= graph_.steps[segment.step].start)
        account.gaps.emplace_back(segment.span.length(), segment.step);
    });
  }

  const Graph& graph_;
  std::vector<Account>& accounts_;
  std::vector<Nanos> reach_;  // the latest end of the steps so far
};

bool is_the_hosts(Cause cause) {
  return cause == Cause::host || cause == Cause::alloc || cause == Cause::loading || cause == Cause::callback ||
         cause == Cause::tracer || cause == Cause::launch;
}

Delay delay_of(const Accountant& accountant, SlowIteration slow, const Account& account, const Account& usual) {
  const PathSegment most = most_beyond(account.causes, usual.causes).first.longest;
  const auto [own, own_excess] = most_beyond(account.own, usual.own);
  if (is_the_hosts(most.cause))
    return {slow, most.cause, most.step == no_index ? most.task : own.longest.task, most.step};
  // Beside a long kernel, a step's own kernels may take longer instead of starting later.
  const auto [other, other_excess] = most_beyond(account.beside, usual.beside);
  const bool runs_more = 2 * own_excess >= slow.excess;
  const bool unusual = runs_more && !usual.own.contains(accountant.work_of(own.longest.task));
  if (!unusual && 2 * other_excess >= slow.excess)
    return {slow, other.longest.cause, other.longest.task, no_index, true};
  if (runs_more) return {slow, own.longest.cause, own.longest.task, no_index, false, unusual};
  return {slow, most.cause, most.task, most.step};
}

template <typename Predicate>
Index find_call(const Graph& graph, const Iteration& iteration, Predicate matches) {
  auto step = std::ranges::lower_bound(graph.steps, iteration.calls.start, {}, &Step::start);
  for (; step != graph.steps.end() && step->start < std::max(iteration.calls.end, iteration.span.end); ++step) {
    if (step->thread == iteration.thread && step->call != no_index && matches(*step))
      return static_cast<Index>(step - graph.steps.begin());
  }
  return no_index;
}

void find_culprit(const Graph& graph, const Iteration& usual, Delay& delay) {
  const Iteration& slow = graph.window.steps[delay.index];
  const auto blame = [&](Culprit culprit, Index step) {
    if (step == no_index) return;
    delay.culprit = culprit;
    delay.step = step;
  };
  const auto instantiates = [&](const Step& step) {
    return graph.trace.calls[step.call].kind == CallKind::graph_instantiate;
  };
  if (is_the_hosts(delay.cause)) {
    if (delay.cause != Cause::loading && find_call(graph, usual, instantiates) == no_index)
      blame(Culprit::graph_building, find_call(graph, slow, instantiates));
    return;
  }
  // JAX's waits are only inferred to be for the whole device.
  if (delay.task == no_index || !(delay.behind || delay.unusual) || graph.trace.provenance.framework == "jax") return;
  const auto is_in_its_stream = [&](Index task) {
    return graph.operation(graph.tasks[task]).stream == graph.operation(graph.tasks[delay.task]).stream;
  };
  if (find_call(graph, usual, [&](const Step& step) { return step.issues && is_in_its_stream(step.first_task); }) !=
      no_index)
    return;
  const Index wait = find_call(graph, slow, [&](const Step& step) {
    return graph.trace.calls[step.call].kind == CallKind::device_sync && step.released_by != no_index &&
           is_in_its_stream(step.released_by);
  });
  blame(Culprit::device_wait, wait);
}

// The longest gaps on the path, up to what the host took beyond the usual.
void add_extra_work(Account& account, const Account& usual, Graph& graph) {
  Nanos extra = account.causes[Cause::host].total;
  if (usual.causes.contains(Cause::host)) extra -= usual.causes.at(Cause::host).total;
  std::ranges::sort(account.gaps, std::greater());
  for (const auto& [length, step] : account.gaps) {
    if (extra <= 0) break;
    graph.extra_work[step] = std::min(length, extra);
    extra -= length;
  }
}

std::string blocker_of(const Graph& graph, const Delay& delay) {
  if (delay.task != no_index && (delay.cause == graph.tasks[delay.task].busy_as)) {
    const Task& task = graph.tasks[delay.task];
    const NameId name = graph.operation(task).name;
    return name == no_name ? name_of_task(graph, task) : short_name(graph.trace.names[name]);
  }
  if (delay.cause == Cause::callback) return "host function";
  if (delay.step == no_index) return {};
  const Step& step = graph.steps[delay.step];
  if (delay.cause == Cause::host && delay.culprit == Culprit::none) {
    const std::string range = innermost_range(graph, step, gap_of(step));
    return range.empty() ? python_line_during(graph.trace, step.thread, gap_of(step)) : range;
  }
  return step.call == no_index ? "" : name_of_call(graph, step);
}

}  // namespace

std::vector<Delay> explain_slow_steps(Graph& graph) {
  const SteadyPart& window = graph.window;
  if (window.slow.empty()) return {};
  const Iteration* typical = &window.steps[window.typical_step()];
  std::vector<Account> accounts{{typical}};
  for (const SlowIteration& slow : window.slow) accounts.push_back({&window.steps[slow.index]});
  std::ranges::stable_sort(accounts, {}, &Account::iteration);
  const Accountant accountant(graph, accounts);
  const Account& usual = *std::ranges::find(accounts, typical, &Account::iteration);
  std::vector<Delay> delays;
  for (Account& account : accounts) {
    if (&account == &usual) continue;
    delays.push_back(delay_of(accountant, window.slow[delays.size()], account, usual));
    find_culprit(graph, *typical, delays.back());
    add_extra_work(account, usual, graph);
  }
  return delays;
}

std::optional<StepFigures> step_figures(const Graph& graph, std::span<const Delay> delays) {
  constexpr std::size_t most_slow_steps = 100;
  const SteadyPart& window = graph.window;
  if (window.steps.empty()) return std::nullopt;
  StepFigures figures{.name = window.name, .paced = window.paced()};
  std::vector<Nanos> latencies;
  for (const Iteration& step : window.steps) {
    figures.all.push_back({step.span.start, step.span.length()});
    latencies.push_back(step.span.length());
  }
  figures.latency = percentiles_of(latencies);
  std::vector<Delay> worst(delays.begin(), delays.end());
  std::ranges::stable_sort(worst, std::greater(), [&](const Delay& delay) { return figures.all[delay.index].ns; });
  for (const Delay& delay : worst) {
    TimedStep& step = figures.all[delay.index];
    step.slow = true;
    if (figures.slow.size() < most_slow_steps)
      figures.slow.push_back({delay.index, step.start_ns, step.ns, delay.cause, blocker_of(graph, delay)});
  }
  return figures;
}

}  // namespace dispatchprobe::analysis
