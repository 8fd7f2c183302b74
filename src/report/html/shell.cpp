#include <fmt/core.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "report/html/document.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> page_modules();
std::span<const EmbeddedFile> page_styles();

namespace report::html {
namespace {

// With this policy the page cannot load or send anything, whatever a name in it says.
constexpr const char* page_template = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{styles}</style>
<script type="importmap">{modules}</script>
</head>
<body>
<noscript><pre>{text}</pre></noscript>
<script type="application/json" id="document">{document}</script>
<script type="module">import "#page/main.js";</script>
</body>
</html>
)";

std::string as_html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

// With no '<' in it, nothing can end its element or open a comment.
std::string as_script_text(const Json& json) {
  std::string escaped;
  for (const char letter : json.dump()) {
    if (letter == '<') {
      escaped += "\\u003c";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    lines += printable(text.substr(0, end)) + '\n';
  return lines + printable(text);
}

void make_printable(Json& json) {
  if (json.is_string()) json = printable_lines(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& part : json) make_printable(part);
}

// The modules stay as they are written, each in a URL of its own, so the build needs no bundler.
Json import_map() {
  Json imports;
  for (const EmbeddedFile& module : page_modules()) {
    std::string url = "data:text/javascript;charset=utf-8,";
    for (const char letter : module.contents) {
      const auto byte = static_cast<unsigned char>(letter);
      url += byte < ' ' || byte > '~' || letter == '%' || letter == '#' || letter == '?' ? fmt::format("%{:02X}", byte)
                                                                                         : std::string(1, letter);
    }
    imports[fmt::format("#page/{}", module.name)] = url;
  }
  return {{"imports", imports}};
}

}  // namespace

std::string render(const Document& document) {
  Json data = json_document("dispatchprobe.page/1");
  data["subject"] = document.subject;
  data["verdict"] = json_of_piece(document.verdict);
  data["preface"] = document.preface;
  data["sections"] = document.sections;
  make_printable(data);
  std::string styles;
  for (const EmbeddedFile& file : page_styles()) styles += file.contents;
  return fmt::format(page_template, fmt::arg("title", as_html_text(printable(document.verdict.text))),
                     fmt::arg("styles", styles), fmt::arg("modules", as_script_text(import_map())),
                     fmt::arg("text", as_html_text(document.plain_text)), fmt::arg("document", as_script_text(data)));
}

}  // namespace report::html
}  // namespace dispatchprobe
