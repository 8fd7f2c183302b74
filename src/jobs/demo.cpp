#include "jobs/demo.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "model/embedded.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/figures.hpp"
#include "store/reader.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> demo_recordings();

namespace jobs {

void demo(std::string_view name, const Output& output) {
  if (name.empty()) name = "overlap";
  std::vector<std::string_view> names;
  for (const EmbeddedFile& file : demo_recordings()) names.push_back(file.name.substr(0, file.name.rfind('.')));
  const auto chosen = std::ranges::find(names, name);
  if (chosen == names.end()) throw BadInput(fmt::format("there is no demo '{}'. {}", name, suggestion(name, names)));

  const EmbeddedFile& file = demo_recordings()[static_cast<std::size_t>(chosen - names.begin())];
  Report report = analysis::analyze(store::read_recording_bytes(file.contents, file.name));
  const std::string origin = fmt::format("This demo was recorded on an {}. Nothing in it was measured on this machine.",
                                         report::described_gpu(report).name);
  if (output.format != Format::text) {
    report.warnings.push_back(origin);
    return print_report(report, output);
  }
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
