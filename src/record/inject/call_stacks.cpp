#include "record/inject/call_stacks.hpp"

#include <utility>

#include "platform/call_stack.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"
#include "record/tracer_frames.hpp"

namespace dispatchprobe::record {

// The first unwinding loads a library, which must not happen inside a call of the driver's.
CallStacks::CallStacks(bool only_allocations) : only_allocations_(only_allocations), process_(platform::process_id()) {
  platform::return_addresses();
}

void CallStacks::watch(Session& session, bool on) const {
  session.watch([this](const ApiFunction& function) { return wanted_for(function); }, on);
}

bool CallStacks::wanted_for(const ApiFunction& function) const {
  if (only_allocations_) return function.kind == CallKind::allocate || function.kind == CallKind::pool_allocate;
  switch (function.kind) {
    case CallKind::other:
    case CallKind::query:
    case CallKind::event_record:
    case CallKind::stream_wait:
    case CallKind::load_module:
    case CallKind::create_context: return false;
    default: return true;
  }
}

void CallStacks::take(Session& session, const CUpti_CallbackData& call) {
  // The runtime passes its id on to the driver call inside it.
  thread_local std::uint32_t last_correlation = 0;
  if (std::exchange(last_correlation, call.correlationId) == call.correlationId) return;

  const Nanos start = session.cupti().now();
  const CallDetailRecord detail{
      .process = process_, .correlation = call.correlationId, .stack = id_of(session, platform::return_addresses())};
  // Its cost grows with the stack, so it is timed here and not calibrated.
  const OverheadRecord cost{start, session.cupti().now(), ThreadKey{process_, platform::thread_id()}};
  session.collector().post([detail, cost](store::Writer& writer) {
    writer.add(detail);
    writer.add(cost);
  });
}

Index CallStacks::id_of(Session& session, std::vector<std::uintptr_t> addresses) {
  constexpr std::size_t most_stacks = 16384;
  const std::lock_guard lock(mutex_);
  if (const auto known = ids_.find(addresses); known != ids_.end()) return known->second;
  if (ids_.size() == most_stacks) return no_index;
  const auto id = static_cast<Index>(ids_.size());
  const std::span stored(ids_.emplace(std::move(addresses), id).first->first);
  session.collector().post([process = process_, stored, id](store::Writer& writer) {
    StackRecord stack{process, id, platform::locate_calls(stored)};
    drop_tracer_frames(stack.frames);
    writer.add(stack);
    if (id == most_stacks - 1)
      writer.warn("The program has too many distinct call stacks, so later ones are left out.");
  });
  return id;
}

}  // namespace dispatchprobe::record
