#include "formats/builder/xla_waits.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

//   the program's thread   launch ·········· wait ··········        ·· wait ··      launch
//   the GPU                   ███████████████████                     ▸▸▸▸
//   a thread of XLA's                                        download
namespace dispatchprobe {
namespace {

constexpr std::string_view xla_wait_name = "block_until_ready";
// What the analysis allows a sleeping thread for waking up. XLA takes longer, and the rest counts as the host's work.
constexpr Nanos xla_wake_up = 100 * microsecond;

// A thread made no call, and all its work ended meanwhile.
struct Silence {
  Nanos start = 0;
  Nanos end = 0;
  Nanos work_done = 0;
  Index thread = no_index;
  Index launch_stack = no_index;        // of its last launch
  const Operation* download = nullptr;  // the last that another thread issued and finished in it
};

std::vector<Silence> find_silences(const Trace& trace) {
  struct Issuer {
    Nanos called_until = 0;
    Nanos work_done = no_time;
    Index launch_stack = no_index;
  };
  std::vector<const Operation*> last_of_call(trace.calls.size());
  for (const Operation& operation : trace.operations) {
    if (operation.call == no_index) continue;
    const Operation*& last = last_of_call[operation.call];
    if (last == nullptr || operation.end > last->end) last = &operation;
  }
  std::vector<Issuer> issuers(trace.threads.size());
  std::vector<const Operation*> downloads(trace.processes.size());
  std::vector<Silence> silences;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    Issuer& issuer = issuers[call.thread];
    const Operation*& download = downloads[trace.threads[call.thread].process];
    const bool reads =
        download != nullptr && trace.calls[download->call].start >= issuer.called_until && download->end <= call.start;
    if (issuer.work_done != no_time && issuer.work_done <= call.start &&
        (reads || issuer.work_done > issuer.called_until)) {
      silences.push_back({issuer.called_until, call.start, issuer.work_done, call.thread, issuer.launch_stack,
                          reads ? download : nullptr});
    }
    issuer.called_until = call.end;
    const Operation* issued = last_of_call[index];
    if (issued != nullptr && issued->direction == CopyDirection::to_host) download = issued;
    if (issued != nullptr && (call.kind == CallKind::launch || call.kind == CallKind::graph_launch))
      issuer = {call.end, std::max(issuer.work_done, issued->end), call.stack};
  }
  return silences;
}

const Frame* python_frame(const Trace& trace, Index stack) {
  const Frame* frame = stack == no_index ? nullptr : site_frame(trace.stacks[stack]);
  return frame != nullptr && frame->python ? frame : nullptr;
}

bool on_one_line(const Trace& trace, Index one, Index other) {
  const Frame* first = python_frame(trace, one);
  const Frame* second = python_frame(trace, other);
  return first != nullptr && second != nullptr && first->file == second->file && first->line == second->line;
}

std::vector<HostSample> python_samples(const Trace& trace, Index thread, Nanos start, Nanos end) {
  std::vector<HostSample> found;
  auto sample = std::ranges::lower_bound(trace.host_samples, start, {}, &HostSample::time);
  for (; sample != trace.host_samples.end() && sample->time < end; ++sample) {
    if (sample->thread == thread && python_frame(trace, sample->stack) != nullptr) found.push_back(*sample);
  }
  return found;
}

// Most silences are too short to hold a sample, so all that follow one line are judged together.
class SilenceJudge {
 public:
  SilenceJudge(const Trace& trace, std::span<const Silence> silences) : trace_(trace) {
    std::size_t samples = 0;
    std::size_t blocking = 0;
    for (const Silence& silence : silences) {
      for (const HostSample& sample : python_samples(trace, silence.thread, silence.start, silence.work_done)) {
        ++samples;
        if (!trace.names[python_frame(trace, sample.stack)->callee].ends_with(xla_wait_name)) continue;
        ++blocking;
        blocking_stack_ = sample.stack;
      }
    }
    if (2 * blocking <= samples) blocking_stack_ = no_index;

    // Each has one vote, or a few in which JAX compiles would outvote the rest.
    std::ptrdiff_t votes = 0;
    for (const Silence& silence : silences) {
      std::ptrdiff_t balance = 0;
      for (const HostSample& sample : python_samples(trace, silence.thread, silence.work_done, silence.end)) {
        balance += is_in_jax(silence, sample) ? 1 : -1;
      }
      votes += std::clamp<std::ptrdiff_t>(balance, -1, 1);
    }
    sleeps_only_in_jax_ = votes > 0;
  }

  bool sleeps_only_in_jax() const { return sleeps_only_in_jax_; }
  bool is_a_wait(const Silence& silence) const { return silence.download != nullptr || blocking_stack_ != no_index; }

  Index stack_of(const Silence& silence) const {
    return silence.download != nullptr ? trace_.calls[silence.download->call].stack : blocking_stack_;
  }

  // The thread may have had work of its own to do first.
  Nanos start_of_wait(const Silence& silence) const {
    Nanos start = silence.start;
    for (const HostSample& sample : python_samples(trace_, silence.thread, silence.start, silence.work_done)) {
      if (stack_of(silence) != no_index && !on_one_line(trace_, sample.stack, stack_of(silence))) start = sample.time;
    }
    return start;
  }

 private:
  bool is_in_jax(const Silence& silence, const HostSample& sample) const {
    return on_one_line(trace_, sample.stack, stack_of(silence)) ||
           on_one_line(trace_, sample.stack, silence.launch_stack);
  }

  const Trace& trace_;
  Index blocking_stack_ = no_index;
  bool sleeps_only_in_jax_ = false;
};

void add_waits_of(const Trace& trace, const SilenceJudge& judge, const Silence& silence, std::vector<Call>& waits) {
  const auto add = [&](Nanos start, Nanos end) {
    if (start >= end) return;
    waits.push_back({.start = start,
                     .end = end,
                     .thread = silence.thread,
                     .name = static_cast<NameId>(trace.names.size()),
                     .stack = judge.stack_of(silence),
                     .kind = CallKind::device_sync});
  };
  const Call* copying = silence.download != nullptr ? &trace.calls[silence.download->call] : nullptr;
  if (silence.work_done > silence.start) {
    add(judge.start_of_wait(silence),
        std::min(silence.work_done + xla_wake_up, copying != nullptr ? copying->start : silence.end));
  }
  if (copying != nullptr) add(copying->end, std::min(silence.download->end + xla_wake_up, silence.end));
}

// A sleep at a line that launches is JAX's own, as while its threads stage the arguments. One for input may run into it
// with no waking that was seen.
void cut_sleeps_at_launches(Trace& trace, const std::map<Index, std::vector<Silence>>& by_line) {
  const auto is_elsewhere = [&](const HostSample& sample) {
    return std::ranges::none_of(by_line,
                                [&](const auto& line) { return on_one_line(trace, sample.stack, line.first); });
  };
  for (Sleep& sleep : trace.sleeps) {
    const std::vector<HostSample> samples = python_samples(trace, sleep.thread, sleep.start, sleep.end);
    const auto elsewhere = std::find_if(samples.rbegin(), samples.rend(), is_elsewhere);
    if (elsewhere == samples.rbegin()) continue;
    const Nanos end =
        elsewhere == samples.rend() ? sleep.start : std::midpoint(elsewhere->time, std::prev(elsewhere)->time);
    if (end < std::midpoint(sleep.start, sleep.end)) sleep.others_busy = -1;  // that was mostly of XLA's threads
    sleep.end = end;
  }
  std::erase_if(trace.sleeps, [](const Sleep& sleep) { return sleep.end <= sleep.start; });
}

void insert_calls(Trace& trace, std::vector<Call> added) {
  std::ranges::sort(added, {}, &Call::start);
  const auto move = [&](Index& call) {
    if (call == no_index) return;
    call +=
        static_cast<Index>(std::ranges::lower_bound(added, trace.calls[call].start, {}, &Call::start) - added.begin());
  };
  for (Operation& operation : trace.operations) move(operation.call);
  for (UntimedOperation& work : trace.untimed) move(work.operation.call);
  for (Call& call : trace.calls) move(call.event_record);
  const auto first = trace.calls.insert(trace.calls.end(), added.begin(), added.end());
  std::ranges::inplace_merge(trace.calls, first, {}, &Call::start);
}

}  // namespace

void add_xla_waits(Trace& trace) {
  if (trace.provenance.framework != "jax") return;
  std::map<Index, std::vector<Silence>> by_line;
  for (const Silence& silence : find_silences(trace)) by_line[silence.launch_stack].push_back(silence);
  std::vector<Call> waits;
  std::map<std::pair<Index, Nanos>, Nanos> in_jax;  // by thread and end: the start
  for (const auto& [stack, silences] : by_line) {
    const SilenceJudge judge(trace, silences);
    for (const Silence& silence : silences) {
      if (!judge.is_a_wait(silence)) continue;
      add_waits_of(trace, judge, silence, waits);
      if (judge.sleeps_only_in_jax()) in_jax[{silence.thread, silence.end}] = silence.start;
    }
  }
  if (waits.empty()) return;
  trace.names.emplace_back(xla_wait_name);
  insert_calls(trace, std::move(waits));
  // Or they would be taken for waiting for input.
  std::erase_if(trace.sleeps, [&](const Sleep& sleep) {
    const auto silence = in_jax.lower_bound({sleep.thread, sleep.start});
    return silence != in_jax.end() && silence->first.first == sleep.thread && silence->second < sleep.end;
  });
  cut_sleeps_at_launches(trace, by_line);
}

}  // namespace dispatchprobe
