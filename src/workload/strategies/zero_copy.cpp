#include <algorithm>
#include <map>
#include <optional>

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

// Follows one buffer through a plan in the direction of its data's far end: forwards from uploads to the kernels
// that read them, or backwards from downloads to the kernels that wrote them.
class Relay {
 public:
  Relay(const Plan& plan, Index buffer, CopyDirection direction)
      : plan_(plan), buffer_(buffer), direction_(direction), uploads_(direction == CopyDirection::to_device) {}

  std::optional<std::map<const Step*, std::optional<Kernel>>> changes() {
    std::vector<IssuedStep> order = issue_order(plan_).steps;
    if (!uploads_) std::ranges::reverse(order);
    for (const IssuedStep& issued : order) {
      if (!follow(*issued.step)) return std::nullopt;
    }
    const bool whole = uploads_ || kernel_bytes_ == copied_bytes_;
    if (kernel_bytes_ == 0 || !whole || host_side_disturbed(order)) return std::nullopt;
    return changes_;
  }

 private:
  template <typename Test>
  bool any_access(const Step& step, const Test& test) const {
    bool found = false;
    const std::span<const Step> whole(&step, 1);
    walk(whole, [&](const Step& part) { found = found || std::ranges::any_of(accesses_of(plan_, part), test); });
    return found;
  }

  bool follow(const Step& step) {
    if (!any_access(step, [&](const Access& access) { return access.slice.buffer == buffer_; })) return true;
    if (const auto* copy = step.as<Copy>()) return follow_copy(step, *copy);
    const auto* kernel = step.as<Kernel>();
    const auto goes_against = [&](const Access& access) {
      return access.slice.buffer == buffer_ && access.writes == uploads_;
    };
    if (kernel == nullptr || kernel->body != Body::timed || kernel->guard || kernel->counts_down ||
        any_access(step, goes_against)) {
      return false;
    }
    std::vector<Slice> moved;
    for (const Slice& slice : uploads_ ? kernel->reads : kernel->writes) {
      if (slice.buffer != buffer_) {
        moved.push_back(slice);
        continue;
      }
      if (!places_.translate(slice, moved)) return false;
      if (!uploads_ && !written_.add(slice, slice)) return false;
      kernel_bytes_ += slice.bytes;
    }
    Kernel& changed = changes_[&step].emplace(*kernel);
    (uploads_ ? changed.reads : changed.writes) = std::move(moved);
    return true;
  }

  bool follow_copy(const Step& step, const Copy& copy) {
    if (direction_of(plan_, copy) != direction_ || is_pageable(plan_, copy)) return false;
    for (const Copy& row : rows_of(copy)) {
      const Slice& on_host = uploads_ ? row.from : row.to;
      if (!places_.add(uploads_ ? row.to : row.from, on_host)) return false;
      copied_bytes_ += on_host.bytes;
    }
    changes_[&step] = std::nullopt;
    return true;
  }

  // The kernel touches host memory at another moment than the copy did. Between the two, nothing else may write
  // what an upload read, or use what a download wrote.
  bool host_side_disturbed(const std::vector<IssuedStep>& order) const {
    Hazards pending;
    std::set<std::size_t> copies;
    bool disturbed = false;
    for (std::size_t index = 0; index < order.size(); ++index) {
      const Step& step = *order[index].step;
      if (step.as<Copy>() != nullptr && changes_.contains(&step)) copies.insert(index);
      const std::span<const Step> whole(&step, 1);
      walk(whole, [&](const Step& part) {
        pending.add(index, accesses_of(plan_, part), [&](std::size_t earlier, const Slice& where) {
          disturbed |= where.buffer != buffer_ && copies.contains(earlier);
        });
      });
    }
    return disturbed;
  }

  const Plan& plan_;
  Index buffer_;
  CopyDirection direction_;
  bool uploads_;
  HostPlaces places_;
  HostPlaces written_;
  std::uint64_t copied_bytes_ = 0;
  std::uint64_t kernel_bytes_ = 0;
  std::map<const Step*, std::optional<Kernel>> changes_;  // a copy to drop, or a kernel as it becomes
};

bool bypass(Plan& plan, Index buffer, CopyDirection direction) {
  const auto changes = Relay(plan, buffer, direction).changes();
  if (!changes) return false;
  for (Steps& steps : plan.threads) {
    Steps kept;
    for (const Step& step : steps) {
      const auto change = changes->find(&step);
      if (change == changes->end()) {
        kept.push_back(step);
      } else if (change->second) {
        kept.push_back({step.stream, *change->second, step.line});
      }
    }
    steps = std::move(kept);
  }
  return true;
}

}  // namespace

// A device buffer that only relays data between kernels and pinned memory can be left out.
Rewrites rewrite_zero_copy(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for (Index buffer = 0; buffer < plan.buffers.size(); ++buffer) {
    const Buffer& relay = plan.buffers[buffer];
    if (relay.memory != Memory::device || relay.result || relay.transient) continue;
    changed |= bypass(rewritten, buffer, CopyDirection::to_device) || bypass(rewritten, buffer, CopyDirection::to_host);
  }
  return if_changed(changed, std::move(rewritten),
                    "no device buffer only relays data between kernels and pinned memory");
}

}  // namespace dispatchprobe::workload
