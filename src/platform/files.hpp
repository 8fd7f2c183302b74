#pragma once

#include <filesystem>
#include <string_view>

#include "platform/interrupt.hpp"

namespace dispatchprobe::platform {

// A new folder, private to the user, that is removed with its contents: at scope exit or on an interrupt.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  RemovedOnInterrupt guard_;
};

enum class Readers { owner, as_umask_allows };

// An output that appears whole or not at all. It is written under another name beside its destination, and renamed
// by commit(). Construct it before the work: an unwritable destination throws BadInput.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& destination, Readers readers = Readers::as_umask_allows);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  // Where to write; it exists, empty.
  const std::filesystem::path& path() const { return draft_; }

  void commit();
  void commit(std::string_view contents);

 private:
  std::filesystem::path destination_;
  std::filesystem::path draft_;
  RemovedOnInterrupt guard_;
};

}  // namespace dispatchprobe::platform
