#include "jobs/watch.hpp"

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {
namespace {

Nanos watchable_time(const std::string& text) {
  const Nanos time = parse_duration(text);
  if (time < 100 * millisecond) throw BadInput("the least is 100ms. For a closer look, use 'dispatchprobe trace'.");
  return time;
}

std::vector<Option> watch_options(jobs::WatchRequest& request) {
  using jobs::Format;
  return {{"--pid", "N", "Show only this process, whether or not it uses a GPU yet",
           [&](const std::string& text) { request.pid = parse_pid(text); }},
          {"--interval", "TIME", "The time between samples; by default, 1s",
           [&](const std::string& text) { request.interval = watchable_time(text); }},
          {"--duration", "TIME", "Stop after this long; by default, at q or Ctrl-C",
           [&](const std::string& text) { request.duration = watchable_time(text); }},
          flag_option("--counters", "Also show active SMs, occupancy, DRAM and tensor activity, from hardware counters",
                      request.counters),
          format_option(request.output, {Format::text, Format::json, Format::prometheus}),
          file_option("-o,--output",
                      "Also keep the samples, for 'analyze'. With --format prometheus, keep the latest as a textfile",
                      request.output_file)};
}

}  // namespace

Command watch_command() {
  const auto request = std::make_shared<jobs::WatchRequest>();
  return {.name = "watch",
          .summary = "Show live what the GPUs do, and what their processes are short of",
          .examples = R"(  dispatchprobe watch                                a full screen; in a pipe, lines
  dispatchprobe watch --pid 412 --interval 250ms
  dispatchprobe watch --duration 8h -o night.jsonl   then: dispatchprobe analyze night.jsonl
  dispatchprobe watch --format prometheus --interval 15s -o watch.prom)",
          .options = watch_options(*request),
          .run = running(jobs::watch_machine, request),
          .passes_signals_on = true};  // it must give the terminal back first
}

}  // namespace dispatchprobe::cli
