#include "formats/builder/mixed_stacks.hpp"

#include <algorithm>

namespace dispatchprobe {
namespace {

bool is_all_python(const Stack& stack) { return !stack.empty() && stack.front().python; }
bool is_all_native(const Stack& stack) { return !stack.empty() && !stack.back().python; }

}  // namespace

Index StackJoiner::join(Index earlier, Index later) {
  if (earlier == no_index) return later;
  std::vector<Stack>& stacks = trace_.stacks;
  const auto [native, python] = is_all_python(stacks[later]) ? std::pair(earlier, later) : std::pair(later, earlier);
  if (!is_all_native(stacks[native]) || !is_all_python(stacks[python])) return stacks[later].empty() ? earlier : later;
  const auto [entry, is_new] = joined_.try_emplace({native, python}, static_cast<Index>(stacks.size()));
  if (!is_new) return entry->second;
  const auto interpreter = std::ranges::find_if(stacks[native], [&](const Frame& frame) {
    const std::string& function = trace_.names[frame.function];
    return function.starts_with("_Py") || function.starts_with("PyEval_") || function.starts_with("PyObject_");
  });
  Stack both(stacks[native].begin(), interpreter);
  both.insert(both.end(), stacks[python].begin(), stacks[python].end());
  stacks.push_back(std::move(both));
  return entry->second;
}

void join_samples(Trace& trace) {
  constexpr Nanos farthest = 4 * millisecond;  // two periods of either sampler
  StackJoiner joiner(trace);
  std::vector<HostSample*> latest_python(trace.threads.size());
  for (HostSample& sample : trace.host_samples) {
    HostSample*& python = latest_python[sample.thread];
    if (is_all_python(trace.stacks[sample.stack])) {
      python = &sample;
    } else if (python != nullptr && sample.time - python->time <= farthest) {
      python->stack = joiner.join(python->stack, std::exchange(sample.stack, no_index));
      python = nullptr;
    }
  }
  std::erase_if(trace.host_samples, [](const HostSample& sample) { return sample.stack == no_index; });
}

}  // namespace dispatchprobe
