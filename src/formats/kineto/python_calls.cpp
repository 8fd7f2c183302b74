#include "formats/kineto/python_calls.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "formats/builder/python_files.hpp"

namespace dispatchprobe::formats {
namespace {

// The profiler cuts sys.path off each file, so only a name can tell a library from the user's code.
bool is_own_trimmed_file(std::string_view file) {
  static constexpr auto libraries =
      spelt("torch", "torchvision", "torchaudio", "triton", "numpy", "scipy", "pandas", "PIL", "einops", "tqdm",
            "sympy", "transformers", "diffusers", "accelerate", "datasets", "peft", "timm", "deepspeed", "apex",
            "lightning", "pytorch_lightning", "flash_attn", "flashinfer", "xformers", "abc", "asyncio", "collections",
            "concurrent", "contextlib", "copy", "ctypes", "dataclasses", "enum", "functools", "importlib", "inspect",
            "json", "logging", "multiprocessing", "os", "pathlib", "pickle", "queue", "random", "re", "runpy",
            "selectors", "socket", "subprocess", "threading", "typing", "warnings", "weakref", "zipfile");
  return is_own_python_file(file) && std::ranges::find(libraries, python_package_of(file)) == libraries.end();
}

// "train.py(12): main", or "<built-in method item of Tensor object at 0x7f>", of which `name` has the start.
std::optional<PythonCalls::Function> python_function_named(std::string_view name) {
  if (name.starts_with("<built-in ")) return PythonCalls::Function{printable(name.substr(name.rfind(' ') + 1))};
  const std::size_t close = name.rfind("): ");
  const std::size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos || open == 0) return std::nullopt;
  return PythonCalls::Function{printable(name.substr(close + 3)), printable(name.substr(0, open)),
                               number_in<std::uint32_t>(name.substr(open + 1, close - open - 1)).value_or(0)};
}

// Turns lists of open functions into the trace's stacks.
class PythonStackMaker {
 public:
  PythonStackMaker(const std::vector<PythonCalls::Function>& functions, Trace& trace)
      : functions_(functions), trace_(trace) {}

  // `open` has the outermost first. None if no frame is the user's.
  Index stack_of(const std::vector<Index>& open) {
    const auto [entry, is_new] = stacks_.try_emplace(open, no_index);
    if (!is_new) return entry->second;
    std::vector<PythonFrame> frames;
    Stack stack;
    std::string_view built_in;
    for (const auto id : std::views::reverse(open)) {
      const auto& [name, file, line] = functions_[id];
      if (file.empty()) {
        built_in = name;
        continue;
      }
      frames.push_back({name, file});
      if (!is_own_trimmed_file(file)) continue;
      stack.push_back({name_id(name), name_id(file), line, true});
      if (stack.size() > 1) continue;
      stack[0].callee = name_id(frames.size() > 1 ? python_callee(frames, frames.size() - 1) : std::string(built_in));
    }
    if (stack.empty()) return no_index;
    trace_.stacks.push_back(std::move(stack));
    return entry->second = static_cast<Index>(trace_.stacks.size() - 1);
  }

 private:
  NameId name_id(const std::string& name) {
    const auto [entry, is_new] = names_.try_emplace(name, static_cast<NameId>(trace_.names.size()));
    if (is_new) trace_.names.push_back(name);
    return entry->second;
  }

  const std::vector<PythonCalls::Function>& functions_;
  Trace& trace_;
  std::map<std::vector<Index>, Index> stacks_;
  std::map<std::string, NameId> names_{{"", no_name}};
};

// One thread's open functions, at times that never go back.
class OpenPythonCalls {
 public:
  explicit OpenPythonCalls(std::span<const PythonCalls::Activation> activations = {}) : coming_(activations) {}

  const std::vector<Index>& at(Nanos time) {
    constexpr std::size_t deepest = 512;
    for (; !coming_.empty() && coming_.front().start <= time; coming_ = coming_.subspan(1)) {
      close_until(coming_.front().start);
      if (ends_.size() == deepest) continue;
      ends_.push_back(coming_.front().end);
      open_.push_back(coming_.front().function);
    }
    close_until(time);
    return open_;
  }

 private:
  void close_until(Nanos time) {
    for (; !ends_.empty() && ends_.back() <= time; ends_.pop_back()) open_.pop_back();
  }

  std::span<const PythonCalls::Activation> coming_;
  std::vector<Nanos> ends_;
  std::vector<Index> open_;
};

}  // namespace

void PythonCalls::add(const KinetoEvent& event) {
  if (!event.start || event.duration.value_or(0) <= 0 ||
      *event.start > std::numeric_limits<Nanos>::max() - *event.duration)
    return;
  std::string_view name = event.name;
  if (name.starts_with("<built-in ")) name = name.substr(0, std::min(name.find(" of "), name.find('>')));
  auto known = ids_.find(name);
  if (known == ids_.end()) {
    auto function = python_function_named(name);
    known = ids_.emplace(name, function ? static_cast<Index>(functions_.size()) : no_index).first;
    if (function) functions_.push_back(std::move(*function));
  }
  if (known->second == no_index) return;
  by_thread_[static_cast<std::int64_t>(event.tid.value_or(0))].push_back(
      {*event.start, *event.start + *event.duration, known->second});
}

void PythonCalls::give_stacks_to(Trace& trace) && {
  // The thread with the most Python calls drives those that have none, as it does the backward thread.
  std::vector<std::span<const Activation>> of_thread(trace.threads.size());
  for (Index thread = 0; thread < trace.threads.size(); ++thread) {
    std::vector<Activation>& activations = by_thread_[trace.threads[thread].id];
    std::ranges::sort(activations, [](const Activation& left, const Activation& right) {
      return std::pair(left.start, right.end) < std::pair(right.start, left.end);
    });
    of_thread[thread] = activations;
  }
  if (functions_.empty() || trace.calls.empty()) return;
  const auto driver = static_cast<Index>(
      std::ranges::max_element(of_thread, {}, [](auto activations) { return activations.size(); }) - of_thread.begin());

  PythonStackMaker maker(functions_, trace);
  std::vector<OpenPythonCalls> open(of_thread.begin(), of_thread.end());
  for (Call& call : trace.calls) {
    call.stack = maker.stack_of(open[call.thread].at(trace.origin + call.start));
    if (call.stack == no_index) call.stack = maker.stack_of(open[driver].at(trace.origin + call.start));
  }

  constexpr Nanos shortest_period = 250 * microsecond;
  constexpr Nanos most_samples = 200'000;
  const Nanos end = trace.calls.back().start;
  OpenPythonCalls driving(of_thread[driver]);
  for (Nanos time = 0; time < end; time += std::max(shortest_period, end / most_samples)) {
    const Index stack = maker.stack_of(driving.at(trace.origin + time));
    if (stack != no_index) trace.host_samples.push_back({time, driver, stack, true});
  }
}

}  // namespace dispatchprobe::formats
