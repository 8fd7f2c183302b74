#include "analysis/attribution/sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/symbol_names.hpp"

namespace dispatchprobe::analysis {
namespace {

// How much of the blame each stack has.
struct StackWeights {
  std::map<Index, double> by_stack;
  double stackless = 0;  // calls without one
  bool sampled = false;
};

// A thread that has no samples there was working for the Python thread that drives it.
void weigh_samples(const Trace& trace, const Blame& blame, StackWeights& weights) {
  const auto first = std::ranges::lower_bound(trace.host_samples, blame.span.start, {}, &HostSample::time);
  const std::span samples(
      first, std::ranges::lower_bound(first, trace.host_samples.end(), blame.span.end, {}, &HostSample::time));
  const bool has_own_lines = std::ranges::any_of(samples, [&](const HostSample& sample) {
    return sample.thread == blame.thread && !trace.stacks[sample.stack].empty() &&
           trace.stacks[sample.stack].back().python;
  });
  for (const HostSample& sample : samples) {
    const bool drives = sample.drives && trace.threads[sample.thread].process == trace.threads[blame.thread].process;
    if (sample.thread == blame.thread || (drives && !has_own_lines)) ++weights.by_stack[sample.stack];
  }
  weights.sampled = true;
}

StackWeights weigh_stacks(const Trace& trace, const Blames& blames) {
  StackWeights weights;
  for (const Blame& blame : blames) {
    if (blame.call == no_index) {
      weigh_samples(trace, blame, weights);
      continue;
    }
    const Index stack = trace.calls[blame.call].stack;
    const bool is_known = stack != no_index && !trace.stacks[stack].empty();
    (is_known ? weights.by_stack[stack] : weights.stackless) += static_cast<double>(blame.span.length());
  }
  return weights;
}

// The largest few of one language.
std::vector<Site> rank_sites(const Trace& trace, const StackWeights& weights, bool python) {
  constexpr std::size_t most_sites = 3;
  constexpr double least_share = 0.05;

  // Samples scatter over a busy native function's lines, so there the site is the function, at its busiest line.
  // A template's instances are one function.
  using Place = std::tuple<std::string_view, NameId, std::uint32_t>;
  using Detail = std::tuple<std::uint32_t, NameId, NameId>;  // line, source, callee
  std::map<Place, std::map<Detail, double>> places;
  double total = weights.stackless;
  for (const auto& [index, weight] : weights.by_stack) {
    const Stack& stack = trace.stacks[index];
    const Frame* frame = python || stack.empty() ? site_frame(stack) : &stack.front();
    const bool counts = frame != nullptr && frame->python == python;
    if (counts || !weights.sampled) total += weight;
    if (!counts) continue;
    const std::string& name = trace.names[frame->function];
    const Place place(python ? std::string_view(name) : bare_function_name(name), frame->file,
                      weights.sampled && !python ? 0 : frame->line);
    places[place][{frame->line, frame->source, frame->callee}] += weight;
  }

  std::vector<Site> sites;
  for (const auto& [place, details] : places) {
    double weight = 0;
    for (const auto& detail : details) weight += detail.second;
    if (weight == 0 || weight < least_share * total) continue;
    const auto [line, source, callee] =
        std::ranges::max_element(details, {}, [](const auto& detail) { return detail.second; })->first;
    sites.push_back({std::string(std::get<0>(place)), trace.names[std::get<1>(place)], line, weight / total, python,
                     trace.names[source], trace.names[callee]});
  }
  std::ranges::stable_sort(sites, std::greater(), &Site::share);
  sites.resize(std::min(sites.size(), most_sites));
  return sites;
}

std::string site_in_words(std::string_view function, const std::string& path, std::uint32_t line) {
  const std::string file = path.substr(path.find_last_of("/\\") + 1);
  std::string place = line == 0 || file.empty() ? file : fmt::format("{}:{}", file, line);
  if (function.empty() || function == "<module>") return place;
  return place.empty() ? std::string(function) : fmt::format("{} ({})", function, place);
}

const Frame* site_frame_of(const Trace& trace, const Call& call) {
  return call.stack == no_index ? nullptr : site_frame(trace.stacks[call.stack]);
}

}  // namespace

std::vector<Site> sites_of(const Trace& trace, const Blames& blames) {
  if (trace.stacks.empty()) return {};
  const StackWeights weights = weigh_stacks(trace, blames);
  std::vector<Site> sites = rank_sites(trace, weights, true);
  for (Site& site : rank_sites(trace, weights, false)) sites.push_back(std::move(site));
  return sites;
}

Site site_of_frame(const Trace& trace, const Frame& frame) {
  const std::string& name = trace.names[frame.function];
  return {.function = frame.python ? name : std::string(bare_function_name(name)),
          .file = trace.names[frame.file],
          .line = frame.line,
          .python = frame.python,
          .source = trace.names[frame.source],
          .callee = trace.names[frame.callee]};
}

std::string frame_in_words(const Trace& trace, const Frame& frame) {
  const Site site = site_of_frame(trace, frame);
  return site_in_words(site.function, site.file, site.line);
}

const Frame* frame_of_call(const Trace& trace, Index call) {
  return call == no_index ? nullptr : site_frame_of(trace, trace.calls[call]);
}

std::string site_of_call(const Trace& trace, const Call& call) {
  const Frame* frame = site_frame_of(trace, call);
  return frame == nullptr ? "" : frame_in_words(trace, *frame);
}

std::optional<Site> python_site_during(const Trace& trace, Index thread, Span gap) {
  const std::vector<Site> sites = rank_sites(trace, weigh_stacks(trace, {{gap, thread}}), true);
  return sites.empty() ? std::nullopt : std::optional(sites.front());
}

std::string python_line_during(const Trace& trace, Index thread, Span gap) {
  const std::optional<Site> site = python_site_during(trace, thread, gap);
  return site ? site_in_words(site->function, site->file, site->line) : "";
}

}  // namespace dispatchprobe::analysis
