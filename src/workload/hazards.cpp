#include "workload/hazards.hpp"

#include <algorithm>
#include <set>

#include "base/overloaded.hpp"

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

void Hazards::read(std::size_t id, const Slice& slice, std::size_t lane, const Report& report) {
  auto& [segments, open_readings] = buffers_[slice.buffer];
  const auto [open, is_new] = open_readings.try_emplace({lane, slice.offset, slice.bytes}, readings_.size());
  Reading& reading = is_new ? readings_.emplace_back() : readings_[open->second];
  if (!is_new && reading.has_writer) report(reading.readers.back());
  reading.readers.push_back(id);
  if (!is_new) return;
  const auto first = split(segments, slice.offset);
  for (auto at = first, last = split(segments, slice.end()); at != last; ++at) {
    at->second.readings.push_back(open->second);
    if (!at->second.writer) continue;
    reading.has_writer = true;
    report(*at->second.writer);
  }
}

void Hazards::write(std::size_t id, const Slice& slice, const Report& report) {
  auto& [segments, open_readings] = buffers_[slice.buffer];
  open_readings.clear();
  const auto first = split(segments, slice.offset);
  const auto last = split(segments, slice.end());
  std::set<std::size_t> readings;
  for (auto at = first; at != last; ++at) {
    if (at->second.writer) report(*at->second.writer);
    readings.insert(at->second.readings.begin(), at->second.readings.end());
  }
  for (const std::size_t reading : readings) std::ranges::for_each(readings_[reading].readers, report);
  first->second = {.writer = id};
  segments.erase(std::next(first), last);
}

void Hazards::add(std::size_t id, std::span<const Access> accesses, const OnConflict& on_conflict, std::size_t lane) {
  for (const Access& access : accesses) {
    if (access.slice.bytes == 0) continue;
    const Report report = [&](std::size_t earlier) {
      if (earlier != id) on_conflict(earlier, access.slice);
    };
    access.writes ? write(id, access.slice, report) : read(id, access.slice, lane, report);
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
