#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string describe_untraced(const Window& window) {
  const std::string time = format_duration(window.untraced_ns);
  switch (window.untraced_basis) {
    case UntracedBasis::measured: return "Without the tracer's measured cost, " + time + ".";
    case UntracedBasis::calibrated: return "Without the tracer's calibrated cost, " + time + ".";
    case UntracedBasis::typical: return "Without the tracer's typical cost, " + time + ".";
    case UntracedBasis::upper_bound: break;
  }
  return "The profiler's own share of that is unknown.";
}

std::string describe_window(const Report& report, bool details) {
  constexpr double telling_error = 0.02;
  const Window& window = report.windows.front();
  const double error = std::abs(window.replay_error.value_or(0));
  const std::string length = format_duration(length_of(window));
  const std::string start = format_duration(window.start_ns);
  // Where steps have a line of their own, that says what they are.
  return joined({report.steps ? fmt::format("{}, starting at {}.", length, start)
                              : fmt::format("{}{}, starting at {} ({}).",
                                            window.iterations ? count_steps(report, *window.iterations) + " in " : "",
                                            length, start, window.chosen_by),
                 describe_untraced(window),
                 window.replay_error && (details || error >= telling_error)
                     ? fmt::format("The model that predicts gains is off by {:.1f}% on this time.", 100 * error)
                     : ""},
                " ");
}

void add_brief_ledger(Document& document, const Window& window, const std::vector<LedgerEntry>& entries) {
  std::vector<std::string> parts;
  for (const LedgerEntry& entry : entries) {
    const double share = share_of(entry.ns, length_of(window));
    if (share >= 0.01) parts.push_back(fmt::format("{} {}", name_of(entry.cause), format_percent(share)));
  }
  document.add_entry("Critical path", fmt::format("{}. The GPU is busy {} of the time.", joined(parts, ", "),
                                                  format_percent(share_of(window.busy_ns, length_of(window)))));
}

void add_full_ledger(Document& document, const Report& report, const std::vector<LedgerEntry>& entries) {
  constexpr std::size_t bar_cells = 16;
  const Window& window = report.windows.front();
  Table table{{{"Critical path"},
               {is_paced(report) ? "in all" : time_unit(report), Align::right},
               {"", Align::right},
               {""},
               {"", Align::prose}}};
  for (const LedgerEntry& entry : entries) {
    const double share = share_of(entry.ns, length_of(window));
    table.rows.push_back({name_of(entry.cause),
                          format_duration(is_paced(report) ? entry.ns : per_step(entry.ns, window)),
                          format_percent(share),
                          {format_bar(share, bar_cells), Tone::accent},
                          {meaning_of(entry.cause), Tone::faint}});
  }
  document.add_table(std::move(table));
}

void add_top_table(Document& document, const Window& window, const char* heading, const std::vector<TopEntry>& entries,
                   std::size_t most_rows) {
  const bool measured =
      std::ranges::any_of(entries, [](const TopEntry& entry) { return entry.bottleneck.has_value(); });
  Table table{{{heading, Align::name},
               {"count", Align::right},
               {"each", Align::right},
               {"in all", Align::right},
               {"share", Align::right},
               {measured ? "occupancy" : "theoretical occupancy", Align::right},
               {"achieved", Align::right},
               {"limit"}}};
  for (const TopEntry& entry : entries) {
    if (table.rows.size() == most_rows) break;
    const double share = share_of(entry.total_ns, length_of(window));  // above 1 where they overlap
    const Nanos each = entry.total_ns / std::max<Nanos>(static_cast<Nanos>(entry.count), 1);
    table.rows.push_back({entry.name, format_count(entry.count), format_duration(each), format_duration(entry.total_ns),
                          share > 1 ? format_speedup(share) : format_percent(share), percent_or_blank(entry.occupancy),
                          percent_or_blank(entry.counters.achieved_occupancy()),
                          entry.bottleneck ? name_of(entry.bottleneck->limit) : ""});
  }
  if (document.style.details && !document.is_page() && !entries.empty()) {
    // Names go last, where they can wrap instead of being cut.
    document.add(Role::heading, heading);
    table.columns.front() = {"", Align::prose};
    std::ranges::rotate(table.columns, table.columns.begin() + 1);
    for (auto& row : table.rows) std::ranges::rotate(row, row.begin() + 1);
  }
  document.add_table(std::move(table));
}

void add_counter_table(Document& document, const Report& report) {
  using enum Counter;
  if (!report.counters) return;
  static constexpr auto shown = std::to_array<std::pair<const char*, Counter>>({{"SMs", sm_active},
                                                                                {"DRAM", dram_throughput},
                                                                                {"L2", l2_throughput},
                                                                                {"L1", l1_throughput},
                                                                                {"issue", instruction_throughput},
                                                                                {"tensor", tensor_active},
                                                                                {"PCIe in", pcie_rx},
                                                                                {"out", pcie_tx}});
  Table table{{{"Counters, of peak", Align::name}}};
  for (const auto& [heading, counter] : shown) table.columns.push_back({heading, Align::right});
  const auto add_row = [&](Piece name, const CounterValues& values) {
    table.rows.push_back({std::move(name)});
    for (const auto& [heading, counter] : shown) table.rows.back().emplace_back(percent_or_blank(values[counter]));
  };
  for (const TopEntry& entry : report.top_kernels) {
    if (entry.counters != CounterValues()) add_row(entry.name, entry.counters);
  }
  add_row({"the analysed part", Tone::faint}, report.counters->mean);
  document.add_table(std::move(table));
}

}  // namespace

std::string_view meaning_of(Cause cause) {
  switch (cause) {
    case Cause::kernel: return "a kernel was running";
    case Cause::copy: return "a copy was running";
    case Cause::memset: return "a memset was running";
    case Cause::communication: return "GPUs were exchanging data, or waiting to";
    case Cause::launch: return "the host was still issuing the work";
    case Cause::dependency: return "between one operation and the next in line";
    case Cause::sync: return "the host was waking from a wait";
    case Cause::alloc: return "the host was allocating or releasing";
    case Cause::host: return "the host was busy outside CUDA";
    case Cause::waiting: return "the program was asleep between steps, waiting for input";
    case Cause::callback: return "a host function held its stream";
    case Cause::loading: return "code or a context was loading";
    case Cause::driver: return "the driver held work back";
    case Cause::shared: return "another process had the GPU";
    case Cause::tracer: return "the tracer's own cost";
    case Cause::unexplained: break;
  }
  return "the recording does not say";
}

void add_ledger(Document& document, const Report& report) {
  const bool details = document.style.details;
  std::vector<LedgerEntry> entries = report.windows.front().ledger;
  std::erase_if(entries, [](const LedgerEntry& entry) { return entry.ns == 0; });
  std::ranges::stable_sort(entries, std::greater(), &LedgerEntry::ns);
  document.open("Where the time goes");
  if (!details) add_brief_ledger(document, report.windows.front(), entries);
  // A `run` made its own window, so only the details need to say where it lies.
  if (details || report.mode != Mode::passes) {
    add_step_figures(document, report);
    document.add_entry("Analysed", describe_window(report, details));
    document.add_entry("Start-up", report.start_up);
    add_other_phases(document, report);
  }
  if (document.is_page()) return html::add_ledger_bars(document, {{report}});
  if (details) add_full_ledger(document, report, entries);
}

void add_top_tables(Document& document, const Report& report) {
  constexpr std::size_t brief_rows = 3;
  const Window& window = report.windows.front();
  if (!document.style.details) {
    if (report.mode != Mode::passes) add_top_table(document, window, "Top kernels", report.top_kernels, brief_rows);
    return;
  }
  for (const auto& [heading, entries] :
       {std::pair("Top kernels", &report.top_kernels), std::pair("Top copies", &report.top_copies),
        std::pair("Top ranges", &report.top_ranges), std::pair("Fusion candidates", &report.fusion_candidates)}) {
    add_top_table(document, window, heading, *entries, entries->size());
    if (entries == &report.top_kernels) add_counter_table(document, report);
  }
}

}  // namespace dispatchprobe::report
