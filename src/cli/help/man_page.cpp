#include <fmt/core.h>

#include "base/version.hpp"
#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"

namespace dispatchprobe::cli {
namespace {

constexpr const char* man_description = R"(.PP
It diagnoses gaps between launches, copy engines and occupancy,
in a synthetic workload, in an unmodified CUDA program, or in a trace from PyTorch or Nsight Systems.
.PP
A report goes to standard output, and progress and errors to standard error.
Times need a unit, as in 500ns, 5us, 1ms or 2s.
A size is in bytes, or has a unit such as KiB or MB.
)";

constexpr const char* man_closing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
Findings alone do not fail a command.
.TP
.B 1
A gate failed: check, fleet, \-\-fail\-on or \-\-fail\-slower.
.TP
.B 2
Bad arguments, or a file that cannot be read or written.
.TP
.B 3
No usable driver or GPU.
.TP
.B 4
CUDA failed, a result was wrong, or time ran out.
.PP
Once its program has started, trace exits with that program's status.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where temporary files go.
.SH SEE ALSO
.B dispatchprobe explain
says which strategy fits which work, and what each finding means.
)";

// Hyphens and quotes must stay ASCII, or a command that is copied from the page would not run.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '~': escaped += "\\(ti"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

// A remark goes on a line of its own, since beside its command it would not fit in 80 columns.
std::string man_examples(std::string_view text) {
  const Examples examples = split_examples(text);
  std::string page;
  for (const auto& [command, remark] : examples.lines)
    page += fmt::format(".TP\n$ \\fB{}\\fR\n{}{}", roff(command), roff(remark), remark.empty() ? "" : "\n");
  for (const std::string_view note : examples.notes) page += fmt::format(".PP\n{}\n", roff(note));
  return page;
}

std::string man_section(const Command& command) {
  std::string section =
      fmt::format(".SS {} {}\n{}.\n", command.name, roff(synopsis_of(command)), roff(command.summary));
  for (const Option& option : command.options) {
    section += fmt::format(".TP\n\\f{}{}\\fR\n{}\n", is_positional(option) ? 'I' : 'B', roff(option_label(option)),
                           roff(option.help));
  }
  return section + man_examples(command.examples);
}

}  // namespace

std::string man_page(std::span<const Command> commands) {
  // It has no date, so that builds are reproducible.
  std::string page = fmt::format(R"(.TH DISPATCHPROBE 1 "" "dispatchprobe {}" "User Commands"
.nh
.ad l
.SH NAME
dispatchprobe \- find out why a GPU waited
.SH SYNOPSIS
.nf
)",
                                 product_version);
  for (const Command& command : commands)
    page += fmt::format("\\fBdispatchprobe {}\\fR {}\n", command.name, roff(synopsis_of(command)));
  page += "\\fBdispatchprobe\\fR [COMMAND] \\fB\\-\\-help\\fR\n\\fBdispatchprobe \\-\\-version\\fR\n.fi\n";
  page += fmt::format(".SH DESCRIPTION\n{}\n{}.SH EXAMPLES\n{}.SH COMMANDS\n", roff(product_summary), man_description,
                      man_examples(overview_examples));
  for (const Command& command : commands) page += man_section(command);
  return page + man_closing;
}

}  // namespace dispatchprobe::cli
