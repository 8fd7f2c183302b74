#include "workload/hazards.hpp"

#include "model/overloaded.hpp"

namespace dispatchprobe::workload {

std::vector<Access> accesses_of(const Plan& plan, const Step& step) {
  std::vector<Access> accesses;
  const auto add_work = [&](const auto& work) {
    for (const Slice& slice : work.reads) accesses.push_back({slice, false});
    for (const Slice& slice : work.writes) accesses.push_back({slice, true});
  };
  const auto add_kernel = [&](const Kernel& kernel) {
    add_work(kernel);
    if (kernel.guard) accesses.push_back({kernel.guard->flag, false});
    if (kernel.counts_down) accesses.push_back({*kernel.counts_down, true});
  };
  const auto add_copy = [&](const Copy& copy) {
    for (const Copy& row : rows_of(copy)) {
      accesses.push_back({row.from, false});
      accesses.push_back({row.to, true});
    }
  };
  const auto add_buffer = [&](Index buffer) { accesses.push_back({{buffer, 0, plan.buffers[buffer].bytes}, true}); };
  std::visit(Overloaded{
                 add_kernel,
                 add_copy,
                 [&](const KernelChain& chain) {
                   for (const Kernel& kernel : chain.kernels) add_kernel(kernel);
                   if (chain.repeat_while) accesses.push_back({chain.repeat_while->flag, false});
                 },
                 [&](const CopyBatch& batch) {
                   for (const Copy& copy : batch.copies) add_copy(copy);
                 },
                 [&](const Memset& memset) { accesses.push_back({memset.target, true}); },
                 [&](const HostWork& work) { add_work(work); },
                 [&](const Allocate& allocate) { add_buffer(allocate.buffer); },
                 [&](const Release& release) { add_buffer(release.buffer); },
                 [&](const Conditional& conditional) { accesses.push_back({conditional.condition.flag, false}); },
                 [](const auto&) {},
             },
             step.action);
  return accesses;
}

Hazards::Segments::iterator Hazards::split(Segments& segments, std::uint64_t offset) {
  const auto after = segments.upper_bound(offset);
  if (after == segments.begin()) return segments.emplace_hint(after, offset, Segment{});
  const auto holder = std::prev(after);
  return holder->first == offset ? holder : segments.emplace_hint(after, offset, holder->second);
}

void Hazards::add(std::size_t id, std::span<const Access> accesses, const OnConflict& on_conflict) {
  for (const Access& access : accesses) {
    if (access.slice.bytes == 0) continue;
    const auto report = [&](std::size_t earlier) {
      if (earlier != id) on_conflict(earlier, access.slice);
    };
    Segments& segments = buffers_[access.slice.buffer];
    const auto first = split(segments, access.slice.offset);
    const auto last = split(segments, access.slice.end());
    for (auto at = first; at != last; ++at) {
      Segment& segment = at->second;
      if (segment.writer) report(*segment.writer);
      if (access.writes) {
        for (const std::size_t reader : segment.readers) report(reader);
      } else {
        segment.readers.push_back(id);
      }
    }
    if (access.writes) {
      first->second = {.writer = id};
      segments.erase(std::next(first), last);
    }
  }
}

bool Hazards::add(const Plan& plan, const Step& step) {
  bool conflicts = false;
  const std::size_t id = steps_added_++;
  const std::span<const Step> whole(&step, 1);
  walk(whole, [&](const Step& part) {
    add(id, accesses_of(plan, part), [&](std::size_t, const Slice&) { conflicts = true; });
  });
  return conflicts;
}

bool conflict(const Plan& plan, const Step& first, const Step& second) {
  Hazards hazards;
  hazards.add(plan, first);
  return hazards.add(plan, second);
}

}  // namespace dispatchprobe::workload
