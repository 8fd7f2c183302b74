#include "jobs/explain.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/guides.hpp"

namespace dispatchprobe::jobs {
namespace {

void print_guides(std::span<const report::Guide> chosen, const Output& output) {
  if (output.format == Format::json) return print(report::render_json(chosen));
  if (output.format == Format::markdown) return print(report::render_markdown(chosen));
  std::vector<std::string> pages;
  for (const report::Guide& guide : chosen) pages.push_back(report::render_text(guide, stdout_style(output)));
  print(joined(pages, "\n\n"));
}

}  // namespace

void explain(std::string_view name, const Output& output) {
  if (const auto* guide = name.empty() ? &report::guides().front() : report::find_guide(name)) {
    return print_guides({guide, 1}, output);
  }
  std::vector<std::string_view> names;
  for (const report::Guide& guide : report::guides()) names.emplace_back(guide.name);
  throw BadInput(fmt::format("'{}' is no finding and no strategy. {}", name, suggestion(name, names)));
}

void explain_all(const Output& output) { print_guides(report::guides(), output); }

}  // namespace dispatchprobe::jobs
