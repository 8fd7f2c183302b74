#include "formats/nsight/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cctype>
#include <fstream>

#include "base/text.hpp"
#include "formats/limits.hpp"
#include "formats/refusals.hpp"

namespace dispatchprobe::formats {
namespace {

constexpr std::int64_t least_row_bytes = 4;

struct PageLayout {
  std::uint64_t page_bytes = 0;
  std::optional<std::uint64_t> file_bytes;
};

// From the header, as https://www.sqlite.org/fileformat.html lays it out.
std::optional<PageLayout> page_layout(std::string_view head) {
  if (head.size() < 100) return std::nullopt;
  const auto field = [&](std::size_t at, std::size_t length) {
    std::uint64_t value = 0;
    for (const char byte : head.substr(at, length)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  };
  PageLayout layout{.page_bytes = field(16, 2) == 1 ? 65536 : field(16, 2)};
  if (layout.page_bytes < 512) return std::nullopt;
  const bool count_is_current = field(24, 4) == field(92, 4) && field(28, 4) != 0;
  if (count_is_current) layout.file_bytes = field(28, 4) * layout.page_bytes;
  return layout;
}

// Immutable, so that SQLite neither locks the file nor makes others beside it.
std::string immutable_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const char8_t byte : std::filesystem::absolute(path).u8string()) {
    const auto code = static_cast<unsigned>(byte);
    uri += std::isalnum(byte) != 0 ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", code);
  }
  return uri + "?immutable=1";
}

std::string_view column_text(sqlite3_stmt* statement, int place) {
  const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, place));
  if (text == nullptr) return {};
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement, place))};
}

void distrust_contents(sqlite3* connection) {
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(connection, feature, 0, nullptr);
  }
  sqlite3_drop_modules(connection, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, static_cast<int>(limits::string_bytes));
  // Nothing is written. This setting is what lets SQLite open a file that has fewer pages than its header says.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
}

}  // namespace

void SqliteCloser::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void SqliteCloser::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(InputFile& file) {
  const std::string uri = immutable_uri(whole_pages_of(file));
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) throw file.refusal(fmt::format("cannot be opened: {}.", sqlite3_errstr(status)));
  distrust_contents(connection);

  // The schema is read before Rows can count anything, so the steps that it may take are bounded here.
  constexpr int most_schema_steps = 10'000'000;
  sqlite3_progress_handler(connection, most_schema_steps, [](void* /*unused*/) { return 1; }, nullptr);
  const Statement listing = prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
  if (!listing) throw file.refusal(cut_before_records());
  int step = SQLITE_ROW;
  while ((step = sqlite3_step(listing.get())) == SQLITE_ROW) tables_.emplace(column_text(listing.get(), 0));
  damaged_ = damaged_ || step != SQLITE_DONE;
  sqlite3_progress_handler(connection, 0, nullptr, nullptr);
}

// SQLite needs a plain file, and would read the missing end of a cut page as zeros. So any other file is copied.
std::filesystem::path Database::whole_pages_of(InputFile& file) {
  const std::optional<PageLayout> layout = page_layout(file.head());
  if (!layout) throw file.refusal(cut_before_records());
  if (!file.compressed()) {
    bytes_ = std::filesystem::file_size(file.path());
    damaged_ = bytes_ < layout->file_bytes.value_or(0);
    if (bytes_ % layout->page_bytes == 0) return file.path();
  } else if (layout->file_bytes > limits::inflated_bytes) {
    throw file.refusal(past_inflated_limit());
  }

  std::filesystem::path copy = scratch_.emplace().path() / "pages.sqlite";
  std::ofstream out(copy, std::ios::binary);
  std::string page(layout->page_bytes, '\0');
  for (bytes_ = 0; out && file.read(page) == page.size() && bytes_ != layout->file_bytes; bytes_ += page.size()) {
    out << page;
  }
  if (!out.flush()) {
    throw file.refusal(fmt::format("cannot be unpacked in {}. Make room there, or set TMPDIR to another folder.",
                                   printable(scratch_->path().parent_path().string())));
  }
  damaged_ = file.damaged() || bytes_ < layout->file_bytes.value_or(0);
  return copy;
}

Statement Database::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) damaged_ = true;
  return Statement(statement);
}

Rows::Rows(Database& database, std::string_view table)
    : database_(database), table_(table), bytes_left_(static_cast<std::int64_t>(2 * database.bytes_)) {
  if (!database.has_table(table)) return;
  // table_info leaves out generated columns, which are SQL too.
  const Statement columns = database.prepare(fmt::format("PRAGMA table_info({})", table));
  while (columns && sqlite3_step(columns.get()) == SQLITE_ROW) stored_columns_.emplace(column_text(columns.get(), 1));
}

Rows::Column Rows::column(std::string_view name, std::string_view older_name) {
  if (!stored_columns_.contains(name)) return older_name.empty() ? Column(this, -1) : column(older_name);
  selection_ += fmt::format("{}[{}]", selected_ == 0 ? "" : ", ", name);
  return {this, selected_++};
}

bool Rows::next() {
  if (selected_ == 0) return false;
  if (!statement_) statement_ = database_.prepare(fmt::format("SELECT {} FROM {} NOT INDEXED", selection_, table_));
  const int step = statement_ ? sqlite3_step(statement_.get()) : SQLITE_ERROR;
  bytes_left_ -= least_row_bytes;
  if (step == SQLITE_ROW && bytes_left_ >= 0) return true;
  database_.damaged_ = database_.damaged_ || step != SQLITE_DONE;
  selected_ = 0;
  return false;
}

std::optional<std::int64_t> Rows::Column::value() const {
  if (!exists()) return std::nullopt;
  sqlite3_value* const cell = sqlite3_column_value(rows_->statement_.get(), place_);
  const int type = sqlite3_value_type(cell);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type != SQLITE_INTEGER) rows_->bytes_left_ -= sqlite3_value_bytes(cell);
  return sqlite3_value_int64(cell);
}

std::string_view Rows::Column::text() const {
  if (!exists()) return {};
  const std::string_view text = column_text(rows_->statement_.get(), place_);
  rows_->bytes_left_ -= std::ssize(text);
  return text;
}

}  // namespace dispatchprobe::formats
