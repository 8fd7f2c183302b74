#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "analysis/program.hpp"
#include "base/overloaded.hpp"
#include "twin/twin.hpp"
#include "workload/editing.hpp"

namespace dispatchprobe::test {

using Outline = std::vector<std::string>;

// A thread's steps with no times and no addresses. An event is told by which of the thread's records made it.
inline Outline outline_of(const Plan& plan, std::size_t thread = 0) {
  const std::set<Index> used = workload::streams_used(plan);
  std::map<Index, std::size_t> made_by;
  std::size_t records = 0;
  const auto event = [&](Index which) {
    return made_by.contains(which) ? fmt::format("record {}", made_by[which]) : "another thread";
  };
  const auto memory = [&](const Slice& side) { return name_of(plan.buffers[side.buffer].memory); };
  Outline outline;
  walk(plan.threads.at(thread), [&](const Step& step) {
    const std::string what = std::visit<std::string>(
        Overloaded{
            [](const Kernel& kernel) {
              return fmt::format("kernel {}x{}+{}", kernel.grid, kernel.block, kernel.shared_bytes);
            },
            [&](const Copy& copy) {
              return fmt::format("copy {} {} to {}", copy.from.bytes, memory(copy.from), memory(copy.to));
            },
            [](const Memset& memset) { return fmt::format("memset {}", memset.target.bytes); },
            [&](const RecordEvent& record) { return fmt::format("record {}", made_by[record.event] = ++records); },
            [&](const WaitEvent& wait) { return "wait for " + event(wait.event); },
            [&](const Sync& sync) {
              return sync.event != no_index ? "sync on " + event(sync.event) : sync.implied ? "implied sync" : "sync";
            },
            [](const HostWork&) { return "host"; },
            [](const Allocate&) { return "allocate"; },
            [](const Release&) { return "release"; },
            [](const Graph& graph) { return fmt::format("graph of {}", graph.body.size()); },
            [](const auto&) { return "other"; },
        },
        step.action);
    const auto stream = used.find(step.stream);
    outline.push_back(step.stream == no_index ? what
                      : stream == used.end()  ? what + " in a branch"
                                              : fmt::format("{} in {}", what, std::distance(used.begin(), stream)));
  });
  return outline;
}

inline twin::Twin twin_of(const Program& program, twin::Extent extent = twin::Extent::one_iteration) {
  return twin::make_twin(program.finish(), {}, extent);
}

// Iterations with no wait of their own at the end.
inline Program& loop(Program& program, int count, const std::function<void(Program&)>& body) {
  for (int turn = 0; turn < count; ++turn) program.range("step", [&] { body(program); });
  program.sync_device();
  return program;
}

}  // namespace dispatchprobe::test
