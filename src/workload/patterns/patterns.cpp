#include "workload/patterns/patterns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/named_rows.hpp"
#include "workload/editing.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::workload {

Plan build_h2d_k_d2h(const Settings& settings);
Plan build_h2d_k_h2d(const Settings& settings);
Plan build_kernel_chain(const Settings& settings);
Plan build_fork_join(const Settings& settings);
Plan build_changing_args(const Settings& settings);
Plan build_converge(const Settings& settings);
Plan build_small_copies(const Settings& settings);
Plan build_tiles_3d(const Settings& settings);
Plan build_tree(const Settings& settings);
Plan build_uneven(const Settings& settings);
Plan build_occupancy(const Settings& settings);
Plan build_copy_contention(const Settings& settings);
Plan build_latency(const Settings& settings);
Plan build_alloc_loop(const Settings& settings);
Plan build_readback(const Settings& settings);
Plan build_host_stall(const Settings& settings);

namespace {

// Of two values for one option, the first stands.
OptionValues taking(std::initializer_list<OptionValues> groups) {
  OptionValues all;
  for (const OptionValues& group : groups) all.insert(group.begin(), group.end());
  all.insert({{"stream-kind", ""}, {"connections", ""}, {"copy-connections", ""}});
  return all;
}

OptionValues kernels_of(const char* time, const char* grid, const char* block) {
  return {{"kernel-time", time}, {"grid", grid}, {"block", block}, {"shared-memory", "0"}};
}

OptionValues streams_of(const char* count) { return {{"streams", count}, {"order", "depth"}, {"host-threads", ""}}; }

std::vector<Pattern> make_pattern_table() {
  const OptionValues pipeline = taking({{{"rounds", "4"},
                                         {"bytes", "16KiB"},
                                         {"shared-memory", "6KiB"},
                                         {"memory", "pinned"},
                                         {"callback", ""},
                                         {"host-time", "100us"},
                                         {"default-stream-work", ""}},
                                        streams_of("6"),
                                        kernels_of("1ms", "15", "256")});
  const OptionValues scattered = taking({{{"bytes", "4KiB"}, {"direction", "h2d"}, {"memory", "pinned"}},
                                         streams_of("1"),
                                         kernels_of("0", "128", "256")});
  const auto counting = [](const char* count) { return OptionValues{{"count", count}}; };
  return {
      {"h2d-k-d2h", "in each stream: upload, kernel, download", pipeline, build_h2d_k_d2h},
      {"h2d-k-h2d", "the same, with both copies going up", pipeline, build_h2d_k_h2d},
      {"kernel-chain", "many short kernels, each depending on the last",
       taking({counting("1000"), streams_of("1"), kernels_of("0", "1", "32")}), build_kernel_chain},
      {"fork-join", "branches of short kernels, joined by events",
       taking({{{"streams", "4"}, {"rounds", "25"}, {"count", "8"}}, kernels_of("0", "1", "32")}), build_fork_join},
      {"changing-args", "a chain with new arguments each pass, instantiated as a graph every time",
       taking({counting("300"), kernels_of("0", "1", "32")}), build_changing_args},
      {"converge", "a loop whose end the host must read back", taking({counting("100"), kernels_of("2us", "1", "32")}),
       build_converge},
      {"small-copies", "many small, scattered copies", taking({counting("1024"), scattered}), build_small_copies},
      {"tiles-3d", "many small boxes cut from pitched volumes", taking({counting("512"), scattered}), build_tiles_3d},
      {"tree", "a traversal whose levels the host launches one by one",
       taking({{{"count", "256"}, {"rounds", "64"}, {"grid", "32"}, {"block", "256"}}}), build_tree},
      {"uneven", "items of very unequal cost, split evenly among blocks",
       taking({{{"count", "16384"}, {"rounds", "1"}, {"grid", ""}, {"block", "256"}}}), build_uneven},
      {"occupancy", "a real kernel whose shared memory leaves room for few threads",
       taking({{{"work", "memory"},
                {"bytes", "64MiB"},
                {"rounds", "4"},
                {"grid", ""},
                {"block", "64"},
                {"shared-memory", "48KiB"},
                {"registers", "few"},
                {"divergent", ""}}}),
       build_occupancy},
      {"copy-contention", "a small, urgent upload beside bulk ones",
       taking({{{"count", "3"},
                {"bytes", "64MiB"},
                {"urgent-bytes", "128KiB"},
                {"host-time", "200us"},
                {"memory", "pinned"}},
               kernels_of("0", "8", "256")}),
       build_copy_contention},
      // Priority acts only as blocks end, so the long kernel has many short ones: 95 waves of 50 µs on an H100.
      {"latency", "small, urgent jobs beside a long kernel, a bulk copy or a slow host function",
       taking({{{"beside", "kernel"},
                {"rounds", "4"},
                {"count", "25"},
                {"urgent-bytes", "128KiB"},
                {"bytes", "64MiB"},
                {"host-time", "5ms"}},
               kernels_of("50us", "100000", "256")}),
       build_latency},
      {"many-streams", "a chain of kernels in each of more streams than the GPU has channels",
       taking({counting("10"), streams_of("32"), kernels_of("200us", "1", "32")}), build_kernel_chain},
      {"alloc-loop", "scratch memory allocated and freed each round",
       taking({{{"streams", "2"}, {"rounds", "10"}, {"bytes", "1MiB"}, {"host-threads", ""}},
               kernels_of("500us", "15", "256")}),
       build_alloc_loop},
      {"readback", "the host waits for a result each round",
       taking({{{"rounds", "50"}, {"bytes", "4"}, {"host-time", "60us"}, {"memory", "pinned"}},
               kernels_of("100us", "15", "256")}),
       build_readback},
      {"host-stall", "the host prepares each batch while the GPU idles",
       taking({{{"rounds", "8"}, {"bytes", "16KiB"}, {"host-time", "2ms"}, {"memory", "pinned"}},
               kernels_of("500us", "15", "256")}),
       build_host_stall},
  };
}

// Each kind of long work has its own options, and the others' would be ignored.
void refuse_unused_beside(const Settings& settings, const OptionValues& chosen) {
  for (const auto& [option, work] : {std::pair("kernel-time", "kernel"),
                                     {"grid", "kernel"},
                                     {"block", "kernel"},
                                     {"shared-memory", "kernel"},
                                     {"bytes", "copy"},
                                     {"host-time", "host-function"}}) {
    if (chosen.contains(option) && settings.text("beside") != work)
      throw BadInput(
          fmt::format("--{} shapes the long work of --beside {}. Choose that, or leave it out.", option, work));
  }
}

Settings settings_for(const Pattern& pattern, const OptionValues& chosen) {
  OptionValues values = pattern.defaults;
  for (const auto& [name, value] : chosen) {
    if (!values.contains(name)) {
      std::string taken;
      for (const auto& entry : pattern.defaults) taken += fmt::format(" --{}", entry.first);
      throw BadInput(fmt::format("--{} does not apply to {}. It takes:{}.", name, pattern.name, taken));
    }
    if (value.empty()) throw BadInput(fmt::format("--{} needs a value.", name));
    values[name] = value;
  }
  if (chosen.contains("host-time") && values.contains("callback") && !chosen.contains("callback")) {
    throw BadInput(fmt::format("in {}, --host-time is the time of a callback. Add --callback.", pattern.name));
  }
  Settings settings(std::move(values));
  if (settings.has("beside")) refuse_unused_beside(settings, chosen);
  return settings;
}

void give_each_stream_a_thread(Plan& plan) {
  std::vector<Steps> threads(plan.streams.size());
  for (Step& step : plan.threads[0]) threads[step.stream].push_back(std::move(step));
  std::erase_if(threads, [](const Steps& steps) { return steps.empty(); });
  plan.threads = std::move(threads);
}

// The options that mean the same for every pattern.
void arrange(Plan& plan, const Settings& settings) {
  if (settings.has("order") && settings.text("order") == "breadth") issue_breadth_first(plan);
  if (settings.has("order") && settings.text("order") == "rotated") issue_rotated(plan);
  if (settings.has("host-threads")) give_each_stream_a_thread(plan);
  for (PlanStream& stream : plan.streams) {
    if (settings.has("stream-kind") && stream.kind != StreamKind::legacy)
      stream.kind = settings.choice<StreamKind>("stream-kind");
  }
}

}  // namespace

std::span<const Pattern> all_patterns() {
  static const std::vector<Pattern> table = make_pattern_table();
  return table;
}

const Pattern& pattern_named(std::string_view name) { return row_named(all_patterns(), name, "pattern"); }

Plan build_plan(const Pattern& pattern, const OptionValues& chosen) {
  const Settings settings = settings_for(pattern, chosen);
  Plan plan = pattern.build(settings);
  arrange(plan, settings);
  set_connections(plan, settings);
  tag_work(plan);
  if (const auto flaw = find_flaw(plan)) {
    throw BadInput(fmt::format("{} cannot run with these options: {}", pattern.name, flaw->message));
  }
  return plan;
}

void set_connections(Plan& plan, const Settings& settings) {
  for (const auto& [option, variable] :
       {std::pair("connections", connections_variable), {"copy-connections", copy_connections_variable}}) {
    if (settings.has(option)) plan.environment[variable] = std::to_string(settings.number(option));
  }
}

std::string title_of(const Pattern& pattern, const OptionValues& chosen) {
  const Settings settings = settings_for(pattern, chosen);
  std::string title(pattern.name);
  if (settings.has("streams")) title += " · " + counted(settings.number("streams"), "stream");
  for (const PatternOption& option : all_pattern_options()) {
    const auto value = chosen.find(option.name);
    // The report's header takes the connection settings from the machine.
    if (value == chosen.end() || option.name == "streams" || option.name.ends_with("connections")) continue;
    title += option.kind == ValueKind::flag ? fmt::format(" · {}", option.name)
                                            : fmt::format(" · {} {}", option.name, value->second);
  }
  return title;
}

}  // namespace dispatchprobe::workload
