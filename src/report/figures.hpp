#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/described.hpp"

// How figures are worded, so that every kind of report words them alike.
namespace dispatchprobe::report {

std::string format_bar(double share, std::size_t cells);  // █████, with no padding
const char* bar_of_height(double share);                  // one of ▁ to █

double share_of_cause(const Window& window, Cause cause);

// A time of the whole window, for one step; unchanged where the work does not repeat.
Nanos per_step(Nanos time, const Window& window);

// What such a time is of, from step_noun: "a pass", "a step" or "in all".
std::string time_unit(const std::string& noun);
inline std::string time_unit(const Report& report) { return time_unit(step_noun(report)); }

std::string plural_of_step(const Report& report);
std::string count_steps(const Report& report, std::int64_t count);  // 3 passes

double tracer_share_of_work(const Window& window);  // waiting for input aside

// A step once the finding is fixed: its latency in a paced program. None for slow steps, which a mean would hide.
std::optional<Nanos> step_after(const Report& report, const Finding& finding);

std::string trial_name(const Trial& trial);  // graph-update (by node)

// What a trial's latency is of: "the urgent part" or "the urgent jobs' p99".
inline std::string latency_name(const Trial& trial) {
  return trial.urgent_jobs > 1 ? "the urgent jobs' p99" : "the urgent part";
}

std::string describe_machine(const Report& report);  // NVIDIA H200 · Linux · 1 copy connection

}  // namespace dispatchprobe::report
