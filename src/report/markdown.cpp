#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/document.hpp"

namespace dispatchprobe::report {
namespace {

// More of them than stand together anywhere in the text, so that it cannot close its own code.
std::string backticks_around(std::string_view text, std::size_t fewest) {
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    fewest = std::max(fewest, run + 1);
  }
  return std::string(fewest, '`');  // NOLINT(modernize-return-braced-init-list): braces would make two characters
}

std::string code_span(std::string_view text) {
  return fmt::format("{0}{1}{2}{1}{0}", backticks_around(text, 1),
                     text.starts_with('`') || text.ends_with('`') ? " " : "", text);
}

bool is_bounded_share(std::string_view word) { return word == "<1%" || word == ">99%" || word == "(<1%)"; }

// Backslashes would not do: GitHub finds mentions, issues, addresses and :emoji: in the text once it is unescaped.
bool could_be_markup(std::string_view word) {
  return word.find_first_of("\\`*_[]<>&|~$#@") != std::string_view::npos || std::ranges::count(word, ':') > 1 ||
         word.find("://") != std::string_view::npos || word.find("www.") != std::string_view::npos;
}

std::string inline_markdown(std::string_view given) {
  const std::string text = printable(given);
  std::vector<std::string> words;
  for (const std::string_view word : split_list(text, ' ')) {
    const std::string_view stem = word.substr(0, word.find_last_not_of(".,;:") + 1);
    if (is_bounded_share(stem)) {
      const std::size_t sign = word.find_first_of("<>");
      words.push_back(std::string(word).insert(sign, 1, '\\'));
    } else if (could_be_markup(word)) {
      words.push_back(stem.empty() ? code_span(word) : code_span(stem).append(word.substr(stem.size())));
    } else {
      words.emplace_back(word);
    }
  }
  return joined(words, " ");
}

std::string emphasized(const std::string& markdown, Tone tone) {
  return !markdown.empty() && (tone == Tone::strong || tone == Tone::bad) ? "**" + markdown + "**" : markdown;
}

// Keeps a line from starting a list, or from being a rule.
std::string as_plain_start(std::string line) {
  const std::size_t mark = line.find_first_not_of("0123456789");
  if (mark == std::string::npos) return line;
  const bool numbers =
      mark > 0 && (line[mark] == '.' || line[mark] == ')') && (mark + 1 == line.size() || line[mark + 1] == ' ');
  return numbers || line.find_first_of("-+=") == 0 ? line.insert(mark, 1, '\\') : line;
}

std::string markdown_of(const Piece& piece) { return emphasized(inline_markdown(piece.text), piece.tone); }

std::string markdown_cell(const Piece& piece, Align align) {
  constexpr std::size_t longest_name = 80;
  const std::string text = printable(align == Align::name ? shortened(piece.text, longest_name) : piece.text);
  const bool is_code = align == Align::name && could_be_markup(text);
  return with_backslashes(emphasized(is_code ? code_span(text) : inline_markdown(text), piece.tone), "|");
}

struct MarkdownWriter {
  std::string text;
  bool in_list = false;

  void operator()(const Table& table) {
    std::vector<std::string> lines(table.rows.size() + 2, "|");
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const Column& column = table.columns[at];
      lines[0] += fmt::format(" {} |", markdown_cell(column.heading, Align::left));
      lines[1] += column.align == Align::right ? "--:|" : "---|";
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        lines[row + 2] += ' ';
        for (std::size_t depth = 0; at == 0 && depth < table.depths[row]; ++depth) lines[row + 2] += "&emsp;";
        lines[row + 2] += markdown_cell(table.rows[row][at], column.align) + " |";
      }
    }
    append(joined(lines, "\n"));
  }

  void operator()(const Paragraph& paragraph) {
    const Role role = paragraph.role;
    const Piece body{mark_of(role).text + paragraph.body.text,
                     role == Role::heading ? Tone::strong : paragraph.body.tone};
    const std::string label = markdown_of({paragraph.label.text, Tone::strong});
    append(as_plain_start(joined({label, markdown_of(paragraph.status), markdown_of(body)}, " · ")),
           role >= Role::note);
    append_code(paragraph.code);
  }

  void operator()(const Card& card) {
    for (const Paragraph& part : paragraphs_of(card, true)) (*this)(part);
  }

  void operator()(const Drawing& drawing) {
    std::vector<std::string> lines;
    for (const std::vector<Piece>& pieces : drawing.lines) {
      std::string& line = lines.emplace_back();
      for (const Piece& piece : pieces) line += piece.text;
    }
    append_code(lines);
  }

  void operator()(const Graphic& /*graphic*/) {}

  void append_code(const std::vector<std::string>& lines) {
    std::string body;
    for (const std::string& line : lines) body += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + '\n';
    if (!body.empty()) append(fmt::format("{0}text\n{1}{0}", backticks_around(body, 3), body));
  }

  void append(const std::string& block, bool is_item = false) {
    if (block.empty()) return;
    if (!text.empty() && !(is_item && in_list)) text += '\n';
    text += (is_item ? "- " : "") + block + '\n';
    in_list = is_item;
  }
};

}  // namespace

std::string write_markdown(const Document& document) {
  MarkdownWriter writer;
  writer(Paragraph{.body = document.subject});
  writer(Paragraph{.body = {joined({document.verdict.text, document.reason}, " "), Tone::strong}});
  for (const Section& section : document.sections) {
    for (const Element& block : section.blocks) std::visit(writer, block);
  }
  for (const Paragraph& warning : document.warnings) writer(warning);
  if (!document.next_step.empty()) writer(Paragraph{.body = "More: " + document.next_step});
  return writer.text;
}

}  // namespace dispatchprobe::report
