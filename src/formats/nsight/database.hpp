#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "formats/input_file.hpp"
#include "platform/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

// Reading a stranger's SQLite file. Only stored tables are read, and only by plain scans, so no SQL of the file's own
// ever runs and the work is bounded by its size.
namespace dispatchprobe::formats {

struct SqliteCloser {
  void operator()(sqlite3* connection) const;
  void operator()(sqlite3_stmt* statement) const;
};

using Statement = std::unique_ptr<sqlite3_stmt, SqliteCloser>;

class Database {
 public:
  explicit Database(InputFile& file);  // throws BadInput

  const auto& tables() const { return tables_; }
  bool has_table(std::string_view name) const { return tables_.contains(name); }

  // Whether the file is cut short, or a scan so far met a fault.
  bool damaged() const { return damaged_; }

 private:
  friend class Rows;

  std::filesystem::path whole_pages_of(InputFile& file);
  Statement prepare(const std::string& sql);

  std::optional<platform::TemporaryFolder> scratch_;
  std::unique_ptr<sqlite3, SqliteCloser> connection_;
  std::set<std::string, std::less<>> tables_;
  std::uint64_t bytes_ = 0;
  bool damaged_ = false;
};

// One scan of a table. Name the columns, then call next(). A missing table has no rows, and a missing column is null.
class Rows {
 public:
  // Reads from the current row.
  class Column {
   public:
    std::optional<std::int64_t> value() const;
    std::int64_t operator()() const { return value().value_or(0); }
    std::string_view text() const;  // valid until next()
    bool exists() const { return place_ >= 0; }

   private:
    friend class Rows;
    Column(Rows* rows, int place) : rows_(rows), place_(place) {}

    Rows* rows_;
    int place_;
  };

  Rows(Database& database, std::string_view table);

  // `older_name` is what earlier schemas call it.
  Column column(std::string_view name, std::string_view older_name = {});

  bool next();

 private:
  Database& database_;
  std::string table_;
  std::set<std::string, std::less<>> stored_columns_;
  std::string selection_;
  int selected_ = 0;
  Statement statement_;
  // Pages that are linked more than once could give rows without end, but true rows cannot outweigh their file.
  std::int64_t bytes_left_;
};

}  // namespace dispatchprobe::formats
