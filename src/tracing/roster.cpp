#include "tracing/roster.hpp"

#include <algorithm>

#include "platform/clock.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::tracing {

bool Roster::update() {
  const std::vector<record::Notice> notices = notices_.take_new();
  for (const record::Notice& notice : notices) take(notice);
  return !notices.empty();
}

void Roster::take(const record::Notice& notice) {
  using record::NoticeKind;
  if (notice.kind == NoticeKind::nested) has_nested_trace_ = true;
  // The latest of that id: ids are reused, and survive exec.
  const auto process = std::find_if(processes_.rbegin(), processes_.rend(),
                                    [&](const TracedProcess& known) { return known.id == notice.process; });
  if (process == processes_.rend() && notice.kind != NoticeKind::started) return;
  switch (notice.kind) {
    case NoticeKind::started:
      if (process != processes_.rend()) process->finished = true;
      processes_.push_back({.id = notice.process, .name = notice.text, .threads = {notice.process}});
      if (notice.number >= 0) processes_.back().rank = static_cast<int>(notice.number);
      break;
    case NoticeKind::recording: process->cupti = notice.text; break;
    case NoticeKind::part: process->part = notice.text; break;
    case NoticeKind::framework: process->framework = notice.text; break;
    case NoticeKind::capturing: process->clock_offset = notice.number; break;
    case NoticeKind::gpu: process->gpu_uuids[static_cast<int>(notice.number)] = notice.text; break;
    case NoticeKind::thread:
      process->threads.insert(notice.number);
      process->submitted = true;
      break;
    case NoticeKind::launches: process->driver_launch_percent = notice.number; break;
    case NoticeKind::trouble:
      if (std::ranges::find(troubles_, notice.text) == troubles_.end()) troubles_.push_back(notice.text);
      break;
    case NoticeKind::finished:
      process->finished = true;
      process->came_to_set_end = notice.number != 0;
      if (process->came_to_set_end) last_set_end_ = platform::steady_time();
      break;
    case NoticeKind::resumed: process->finished = false; break;
    case NoticeKind::heap:
      process->heap_log = notice.text;
      process->heap_start = notice.number;
      break;
    case NoticeKind::nested: break;
  }
}

bool Roster::capture_is_over() const {
  // Ranks reach a trigger at slightly different times, and some never do.
  constexpr Nanos wait_for_stragglers = 2 * second;
  if (!last_set_end_) return false;
  const bool waited_enough = platform::steady_time() - *last_set_end_ > wait_for_stragglers;
  return std::ranges::none_of(processes_, [&](const TracedProcess& process) {
    return !process.finished && (process.is_capturing() || !waited_enough) && platform::is_running(process.id);
  });
}

bool Roster::any_still_writes() const {
  return std::ranges::any_of(
      processes_, [](const TracedProcess& process) { return !process.finished && platform::is_running(process.id); });
}

}  // namespace dispatchprobe::tracing
