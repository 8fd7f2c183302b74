#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "workload/hazards.hpp"
#include "workload/ordering.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// Where the bytes of a relay buffer are in host memory.
class HostPlaces {
 public:
  // Refuses a part that overlaps another: each byte must have one place.
  bool add(const Slice& on_device, const Slice& on_host) {
    const auto next = places_.lower_bound(on_device.offset);
    if (next != places_.end() && next->first < on_device.end()) return false;
    if (next != places_.begin() && std::prev(next)->first + std::prev(next)->second.bytes > on_device.offset)
      return false;
    places_.emplace_hint(next, on_device.offset, on_host);
    return true;
  }

  // Adds the slice's parts to `into`. Fails if any byte has no place.
  bool translate(const Slice& slice, std::vector<Slice>& into) const {
    for (std::uint64_t at = slice.offset; at < slice.end();) {
      const auto after = places_.upper_bound(at);
      if (after == places_.begin()) return false;
      const auto& [offset, place] = *std::prev(after);
      if (at >= offset + place.bytes) return false;
      into.push_back({place.buffer, place.offset + (at - offset), std::min(slice.end(), offset + place.bytes) - at});
      at += into.back().bytes;
    }
    return true;
  }

 private:
  std::map<std::uint64_t, Slice> places_;
};

// A copy to drop, or a kernel as it becomes.
using Changes = std::map<const Step*, std::optional<Kernel>>;

// The plan as seen from the copies towards the kernels: forwards for uploads, and backwards for downloads.
struct Flow {
  Flow(const Plan& plan, CopyDirection way) : direction(way), users(plan.buffers.size()) {
    std::vector<IssuedStep> order = issue_order(plan).steps;
    if (direction == CopyDirection::to_host) std::ranges::reverse(order);
    Hazards hazards;
    for (std::size_t index = 0; index < order.size(); ++index) {
      const std::span<const Step> whole(order[index].step, 1);
      walk(whole, [&](const Step& part) {
        const std::vector<Access> accesses = accesses_of(plan, part);
        for (const Access& access : accesses) {
          std::vector<const Step*>& steps = users[access.slice.buffer];
          if (steps.empty() || steps.back() != whole.data()) steps.push_back(whole.data());
        }
        hazards.add(index, accesses, [&](std::size_t earlier, const Slice& where) {
          if (plan.buffers[where.buffer].memory != Memory::device) disturbed.insert(order[earlier].step);
        });
      });
    }
  }

  CopyDirection direction;
  std::vector<std::vector<const Step*>> users;  // of each buffer
  // A kernel touches host memory at another moment than its copy did, so the copy must be the last to matter there.
  std::set<const Step*> disturbed;
};

// Follows one device buffer along a flow.
class Relay {
 public:
  Relay(const Plan& plan, const Flow& flow, Index buffer, const Changes& so_far)
      : plan_(plan),
        flow_(flow),
        buffer_(buffer),
        uploads_(flow.direction == CopyDirection::to_device),
        so_far_(so_far) {}

  // Empty if the buffer does more than relay.
  Changes changes() {
    for (const Step* step : flow_.users[buffer_]) {
      const bool follows =
          step->as<Copy>() != nullptr ? follow_copy(*step) : step->as<Kernel>() != nullptr && follow_kernel(*step);
      if (!follows) return {};
    }
    if (kernel_bytes_ == 0 || (!uploads_ && kernel_bytes_ != copied_bytes_)) return {};
    return std::move(changes_);
  }

 private:
  bool follow_kernel(const Step& step) {
    Kernel kernel = so_far_.contains(&step) ? so_far_.at(&step).value() : *step.as<Kernel>();
    const bool goes_against = std::ranges::count(uploads_ ? kernel.writes : kernel.reads, buffer_, &Slice::buffer) > 0;
    if (kernel.body != Body::timed || kernel.guard || kernel.counts_down || goes_against) return false;
    std::vector<Slice>& slices = uploads_ ? kernel.reads : kernel.writes;
    for (const Slice& slice : std::exchange(slices, {})) {
      if (slice.buffer != buffer_) {
        slices.push_back(slice);
        continue;
      }
      if (!places_.translate(slice, slices) || (!uploads_ && !written_.add(slice, slice))) return false;
      kernel_bytes_ += slice.bytes;
    }
    changes_[&step] = std::move(kernel);
    return true;
  }

  bool follow_copy(const Step& step) {
    const Copy& copy = *step.as<Copy>();
    if (direction_of(plan_, copy) != flow_.direction || is_pageable(plan_, copy) || flow_.disturbed.contains(&step))
      return false;
    for (const Copy& row : rows_of(copy)) {
      if (!places_.add(uploads_ ? row.to : row.from, uploads_ ? row.from : row.to)) return false;
      copied_bytes_ += row.from.bytes;
    }
    changes_[&step] = std::nullopt;
    return true;
  }

  const Plan& plan_;
  const Flow& flow_;
  Index buffer_;
  bool uploads_;
  const Changes& so_far_;
  HostPlaces places_;
  HostPlaces written_;
  std::uint64_t copied_bytes_ = 0;
  std::uint64_t kernel_bytes_ = 0;
  Changes changes_;
};

}  // namespace

// A device buffer that only relays data between kernels and pinned memory can be left out.
Rewrites rewrite_zero_copy(const Plan& plan) {
  Changes changes;
  for (const CopyDirection direction : {CopyDirection::to_device, CopyDirection::to_host}) {
    const Flow flow(plan, direction);
    for (Index buffer = 0; buffer < plan.buffers.size(); ++buffer) {
      const Buffer& relay = plan.buffers[buffer];
      if (relay.memory != Memory::device || relay.result || relay.transient) continue;
      for (auto& [step, change] : Relay(plan, flow, buffer, changes).changes()) changes[step] = std::move(change);
    }
  }
  Plan rewritten = plan;
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    Steps& kept = rewritten.threads[thread] = {};
    for (const Step& step : plan.threads[thread]) {
      const auto change = changes.find(&step);
      if (change == changes.end()) {
        kept.push_back(step);
      } else if (change->second) {
        kept.push_back({step.stream, *change->second, step.line});
      }
    }
  }
  return if_changed(!changes.empty(), std::move(rewritten),
                    "no device buffer only relays data between kernels and pinned memory");
}

}  // namespace dispatchprobe::workload
