#include "report/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/figures.hpp"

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

std::string markdown_cell(const Piece& piece, Align align) {
  constexpr std::size_t longest_name = 80;
  const std::string text = printable(align == Align::name ? shortened(piece.text, longest_name) : piece.text);
  const std::string_view words = trimmed(text);
  if (words.empty()) return "";
  std::string cell;
  for (std::size_t depth = text.find_first_not_of(' '); depth > 0; --depth) cell += "&ensp;";
  const bool is_code = align == Align::name && could_be_markup(words);
  for (const char letter : emphasized(is_code ? code_span(words) : inline_markdown(words), piece.tone)) {
    if (letter == '|') cell += '\\';
    cell += letter;
  }
  return cell;
}

class MarkdownWriter {
 public:
  void operator()(const Table& table) {
    std::vector<std::string> lines(table.rows.size() + 2, "|");
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const auto has_text = [&](const std::vector<Piece>& row) { return at < row.size() && !row[at].text.empty(); };
      if (std::ranges::none_of(table.rows, has_text)) continue;
      const Column& column = table.columns[at];
      lines[0] += fmt::format(" {} |", markdown_cell(column.heading, Align::left));
      lines[1] += column.align == Align::right ? "--:|" : "---|";
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        const std::vector<Piece>& cells = table.rows[row];
        lines[row + 2] += fmt::format(" {} |", has_text(cells) ? markdown_cell(cells[at], column.align) : "");
      }
    }
    add_block(joined(lines, "\n"));
  }

  void operator()(const Outline::Paragraph& paragraph) {
    std::string lead;
    for (const Piece& piece : paragraph.lead) lead += piece.text;
    const bool is_drawn =
        paragraph.body.text.empty() && lead.starts_with(' ') && !trimmed(paragraph.lead.front().text).empty();
    if (is_drawn) return add_code(lead);

    std::string label = label_of(paragraph.lead);
    if (paragraph.body.text.empty()) return add_block(as_plain_start(label));
    for (std::string_view rest = paragraph.body.text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      const bool is_code = line.starts_with(' ');
      const std::string words = is_code ? "" : emphasized(inline_markdown(line), paragraph.body.tone);
      const std::string text = as_plain_start(joined({std::exchange(label, ""), words}, " "));
      lead.starts_with(' ') ? add_item(text) : add_block(text);
      if (is_code) add_code(padded("", columns_of(lead)).append(line));
    }
  }

  std::string finish() {
    close_code();
    return std::move(text_);
  }

 private:
  // A terminal sets labels off by their margin, which Markdown does not have.
  static std::string label_of(const std::vector<Piece>& lead) {
    std::vector<std::string> parts;
    for (const Piece& piece : lead) {
      if (trimmed(piece.text) == "-") continue;
      const Tone tone = piece.text.ends_with("  ") ? Tone::strong : piece.tone;
      parts.push_back(emphasized(inline_markdown(piece.text), tone));
    }
    return joined(parts, " · ");
  }

  void add_block(const std::string& block) {
    if (block.empty()) return;
    close_code();
    append(block, false);
  }

  void add_item(const std::string& item) {
    if (item.empty()) return;
    close_code();
    append("- " + item, true);
  }

  void add_code(std::string_view line) {
    if (!trimmed(line).empty()) code_.push_back(printable(line));
  }

  void close_code() {
    if (code_.empty()) return;
    std::size_t indent = std::string::npos;
    for (const std::string& line : code_) indent = std::min(indent, line.find_first_not_of(' '));
    std::string body;
    for (const std::string& line : std::exchange(code_, {}))
      body += line.substr(indent, line.find_last_not_of(' ') + 1 - indent) + '\n';
    append(fmt::format("{0}text\n{1}{0}", backticks_around(body, 3), body), false);
  }

  void append(const std::string& block, bool is_item) {
    if (!text_.empty() && !(is_item && in_list_)) text_ += '\n';
    text_ += block + '\n';
    in_list_ = is_item;
  }

  std::string text_;
  std::vector<std::string> code_;  // lines of the block that is still open
  bool in_list_ = false;
};

}  // namespace

std::string markdown_of(const Outline& outline) {
  MarkdownWriter writer;
  for (const auto& block : outline.blocks) std::visit(writer, block);
  return writer.finish();
}

}  // namespace dispatchprobe::report
