#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/comparison.hpp"
#include "model/picture.hpp"
#include "report/page.hpp"

// What a report says, as typed blocks, which three writers lay out. Its text is raw: it may come from a user's file.
namespace dispatchprobe::report {

// A note, and each role after it, is a remark on the block before.
enum class Role { plain, heading, entry, warning, note, item, site, range, obstacle, advice, gain };

struct Paragraph {
  Role role = Role::plain;
  Piece body;
  Piece label;                    // an entry's name. Without one, it goes on with the entry before
  Piece status;                   // a word between an entry's name and its body: "fine"
  std::vector<std::string> code;  // lines to copy, so never wrapped
};

// For the model's sentences, any further lines of which are code.
Paragraph sentence_with_code(Role role, const std::string& text);

enum class Align {
  left,
  right,
  name,   // left, and cut short where the page is too narrow
  prose,  // left, and wrapped; for the last column only
};

struct Column {
  std::string heading;
  Align align = Align::left;
};

// A ratio and its interval, which a page draws beside a row.
struct Gauge {
  double ratio = 0;  // none is drawn for 0
  double low = ratio;
  double high = ratio;
  Tone tone = Tone::faint;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Piece>> rows;
  std::vector<std::size_t> depths;  // where rows are a tree, one for each
  std::string gauge_heading;
  std::vector<Gauge> gauges;  // none, or one for each row
};

// A finding.
struct Card {
  std::string area;
  Level level = Level::hint;
  std::string code;
  std::string strategy;  // only where no remark gives the advice
  std::string headline;
  std::string summary;
  std::vector<Paragraph> remarks;
  std::optional<Fate> fate;  // in a comparison
  std::optional<Picture::Exhibit> exhibit;
  std::size_t picture = 0;                          // of the page's timeline: the one that holds the exhibit
  std::optional<Picture::Exhibit> earlier_exhibit;  // in a comparison, of the same finding in the first picture
};

// Lines of symbols, made for the style's width. A page leaves them out.
struct Drawing {
  std::vector<std::vector<Piece>> lines;
};

// What only a page can draw, as web/src/document.d.ts describes it.
struct Graphic {
  std::shared_ptr<const nlohmann::ordered_json> data;
};

using Element = std::variant<Paragraph, Table, Card, Drawing, Graphic>;

struct Section {
  std::string heading;  // only a page shows it. Without one, it goes on with the section before
  bool folded = false;
  std::vector<Element> blocks;
};

struct Document {
  Style style;
  std::string subject;
  Piece verdict;       // its figures or status
  std::string reason;  // the rest of the verdict
  std::vector<Section> sections{1};
  std::vector<Paragraph> warnings;
  std::string next_step;  // at a command line, so a page leaves it out

  bool is_page() const { return style.medium == Medium::html; }

  // Whatever is empty is left out: a section, a paragraph, a table, or a column with no text below its heading.
  void open(std::string heading = {}, bool folded = false) { sections.push_back({std::move(heading), folded}); }
  void add(Paragraph paragraph);
  void add(Role role, Piece body) { add(Paragraph{role, std::move(body)}); }
  void add_entry(std::string_view label, Piece body) { add({Role::entry, std::move(body), {label, Tone::strong}}); }
  void add_table(Table table);
  void add_block(Element block) { sections.back().blocks.push_back(std::move(block)); }
  void warn(const std::string& text);

  std::string text() const;  // in the style's medium
};

std::string write_terminal(const Document& document);
// GitHub's. No text can become markup, a link or a mention: a word that might is set as code.
std::string write_markdown(const Document& document);
std::string write_html(const Document& document);  // one page, which loads nothing

// For the writers of text: what stands before a remark, and a card's heading and summary as paragraphs.
Piece mark_of(Role role);
std::vector<Paragraph> paragraphs_of(const Card& card, bool names_area);

}  // namespace dispatchprobe::report
