#include "record/notices.hpp"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "base/error.hpp"
#include "platform/append_file.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::record {
namespace {

// Paths may hold any byte but this one.
constexpr char notice_end = '\0';

std::optional<Notice> parse_notice(const std::string& line) {
  std::istringstream words(line);
  std::string kind;
  Notice notice;
  if (!(words >> kind >> notice.process >> notice.number) || !enum_named<NoticeKind>(kind)) return std::nullopt;
  notice.kind = *enum_named<NoticeKind>(kind);
  std::getline(words.ignore(), notice.text, notice_end);
  return notice;
}

}  // namespace

bool send_notice(const std::filesystem::path& file, NoticeKind kind, std::int64_t number, std::string_view text) {
  try {
    platform::AppendFile(file).append(
        fmt::format("{} {} {} {}{}", name_of(kind), platform::process_id(), number, text, notice_end));
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

std::vector<Notice> NoticeReader::take_new() {
  std::vector<Notice> notices;
  file_.clear();
  file_.seekg(file_.tellg());  // a C runtime may remember having met the end
  for (std::string piece; std::getline(file_, piece, notice_end);) {
    unfinished_line_ += piece;
    if (file_.eof()) break;
    if (auto notice = parse_notice(std::exchange(unfinished_line_, {}))) notices.push_back(std::move(*notice));
  }
  return notices;
}

}  // namespace dispatchprobe::record
