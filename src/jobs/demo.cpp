#include "jobs/demo.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "model/described.hpp"
#include "store/reader.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> demo_recordings();

namespace jobs {

std::vector<std::string> demo_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : demo_recordings()) names.emplace_back(file.name.substr(0, file.name.rfind('.')));
  return names;
}

void demo(std::string_view name, const Output& output) {
  if (name.empty()) name = "overlap";
  const std::vector<std::string> known = demo_names();
  const std::vector<std::string_view> names(known.begin(), known.end());
  const auto chosen = std::ranges::find(names, name);
  if (chosen == names.end()) throw BadInput(fmt::format("there is no demo '{}'. {}", name, suggestion(name, names)));

  const EmbeddedFile& file = demo_recordings()[static_cast<std::size_t>(chosen - names.begin())];
  PageFile page(output.html);
  const Report report =
      analysis::analyze(store::read_recording_bytes(file.contents, file.name), {.picture = page.wanted()});
  const std::string origin = fmt::format("This demo was recorded on an {}. Nothing in it was measured on this machine.",
                                         described_gpu(report).name);
  Report with_origin = report;
  with_origin.warnings.push_back(origin);
  page.write(with_origin);
  if (output.format != Format::text) return print_report(with_origin, output);
  report::Page preface(stdout_style(output));
  preface.paragraph({origin, report::Tone::caution});
  print(preface.text() + '\n');
  print_report(report, output);
  for (const std::string_view other : names) {
    if (other != name) print(fmt::format("Another demo: dispatchprobe demo {}\n", other));
  }
}

}  // namespace jobs
}  // namespace dispatchprobe
