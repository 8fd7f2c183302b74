#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"
#include "report/page.hpp"

namespace dispatchprobe::cli {
namespace {

// A command is never wrapped, so that it can be copied. Its remark goes below it.
void write_examples(report::Page& page, std::string_view text) {
  const Examples examples = split_examples(text);
  page.gap();
  page.line({{"Examples", report::Tone::strong}});
  for (const auto& [command, remark] : examples.lines) {
    page.line({"  ", command});
    page.paragraph({remark, report::Tone::faint}, "      ");
  }
  page.gap();
  for (const std::string_view note : examples.notes) page.paragraph(note);
}

void write_entry(report::Page& page, const std::string& label, std::string_view meaning, std::size_t margin) {
  const bool fits = label.size() + 2 <= margin;
  if (!fits) page.paragraph(label, "  ");
  page.paragraph(meaning, "  " + report::padded(fits ? label : "", margin));
}

report::Page begin_help(std::string_view summary, const std::string& usage, const char* heading) {
  report::Page page(report::style_for(stdout));
  page.paragraph(summary);
  page.paragraph("dispatchprobe " + usage, "Usage: ");
  page.gap();
  page.line({{heading, report::Tone::strong}});
  return page;
}

}  // namespace

std::string terminal_page(std::span<const Command> commands) {
  report::Page page = begin_help(product_summary, "COMMAND [OPTIONS], or --version", "Commands");
  for (const Command& command : commands) write_entry(page, command.name, command.summary, 12);
  write_examples(page, overview_examples);
  return page.text();
}

std::string terminal_page(const Command& command) {
  report::Page page = begin_help(command.summary + ".", command.name + " " + synopsis_of(command), "Options");
  for (const Option& option : command.options) write_entry(page, option_label(option), option.help, 24);
  write_examples(page, command.examples);
  return page.text();
}

}  // namespace dispatchprobe::cli
