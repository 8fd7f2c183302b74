#include "workload/hazards.hpp"

#include <algorithm>
#include <utility>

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

namespace {

// The first stretch that ends after `offset`.
template <typename Stretches>
auto first_reaching(Stretches& stretches, std::uint64_t offset) {
  const auto after = stretches.upper_bound(offset);
  return after != stretches.begin() && std::prev(after)->second.end > offset ? std::prev(after) : after;
}

// Takes the slice's bytes out of the stretches, and calls take(first, end, owner) for each piece, in order.
template <typename Stretches, typename Take>
void cut_out(Stretches& stretches, const Slice& slice, Take take) {
  auto at = first_reaching(stretches, slice.offset);
  while (at != stretches.end() && at->first < slice.end()) {
    const auto [first, stretch] = *at;
    take(std::max(first, slice.offset), std::min(stretch.end, slice.end()), stretch.owner);
    if (first < slice.offset) {
      (at++)->second.end = slice.offset;
    } else {
      at = stretches.erase(at);
    }
    if (stretch.end > slice.end()) stretches.emplace_hint(at, slice.end(), stretch);
  }
}

}  // namespace

void Hazards::read(std::size_t id, const Slice& slice, std::size_t lane, const Report& report) {
  BufferState& buffer = buffers_[slice.buffer];
  const auto report_writers = [&](std::uint64_t first, std::uint64_t end) {
    if (first == end) return;
    for (auto at = first_reaching(buffer.written, first); at != buffer.written.end() && at->first < end; ++at)
      report(at->second.owner);
  };
  Reading reading{id};
  Stretches& read_before = buffer.read[lane];
  std::uint64_t reached = slice.offset;
  cut_out(read_before, slice, [&](std::uint64_t first, std::uint64_t end, std::size_t earlier) {
    report_writers(std::exchange(reached, end), first);
    const auto written = first_reaching(buffer.written, first);
    if (written != buffer.written.end() && written->first < end) report(readings_[earlier].reader);
    reading.covered.push_back(earlier);
  });
  report_writers(reached, slice.end());
  read_before[slice.offset] = {slice.end(), readings_.size()};
  readings_.push_back(std::move(reading));
}

void Hazards::report_readers(std::size_t reading, const Report& report) {
  for (std::vector<std::size_t> pending{reading}; !pending.empty();) {
    Reading& next = readings_[pending.back()];
    pending.pop_back();
    report(next.reader);
    for (const std::size_t covered : std::exchange(next.covered, {})) pending.push_back(covered);
  }
}

void Hazards::write(std::size_t id, const Slice& slice, const Report& report) {
  BufferState& buffer = buffers_[slice.buffer];
  cut_out(buffer.written, slice, [&](std::uint64_t, std::uint64_t, std::size_t writer) { report(writer); });
  buffer.written[slice.offset] = {slice.end(), id};
  for (auto& [lane, stretches] : buffer.read)
    cut_out(stretches, slice, [&](std::uint64_t, std::uint64_t, std::size_t read) { report_readers(read, report); });
}

void Hazards::add(std::size_t id, std::span<const Access> accesses, const OnConflict& on_conflict, std::size_t lane) {
  // Writes first, or the step's own reads would come between them and the earlier readers.
  for (const bool writes : {true, false}) {
    for (const Access& access : accesses) {
      if (access.slice.bytes == 0 || access.writes != writes) continue;
      const auto report = [&](std::size_t earlier) {
        if (earlier != id) on_conflict(earlier, access.slice);
      };
      writes ? write(id, access.slice, std::cref(report)) : read(id, access.slice, lane, std::cref(report));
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

}  // namespace dispatchprobe::workload
