#include "formats/archives.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "formats/limits.hpp"

namespace dispatchprobe::formats {
namespace {

using Support = int (*)(archive*);

struct Compression {
  std::string_view name;
  std::string_view magic;
  Support support;
};

// Not constexpr: the address of a function in a DLL is no constant.
const auto compressions = std::to_array<Compression>({
    {"zstd", "\x28\xB5\x2F\xFD", archive_read_support_filter_zstd},
    {"zstd", "\x50\x2A\x4D\x18", archive_read_support_filter_zstd},  // pzstd begins with a frame to skip
    {"xz", "\3757zXZ", archive_read_support_filter_xz},
    {"bzip2", "BZh", archive_read_support_filter_bzip2},
    {"lz4", "\x04\x22\x4D\x18", archive_read_support_filter_lz4},
});

// The entries of an archive in turn. As a ByteSource, it gives the data of the current one.
class Entries final : public ByteSource {
 public:
  explicit Entries(ByteSource& packed) : packed_(packed), archive_(archive_read_new(), archive_read_free) {
    if (!archive_) throw std::bad_alloc();
  }

  // Where libarchive lacks a library it answers with a warning, and would start a program instead.
  bool allow(Support support) { return support(archive_.get()) == ARCHIVE_OK; }

  // Null at the end, or at a fault.
  archive_entry* next() {
    if (!std::exchange(opened_, true) && !succeeded(archive_read_open(archive_.get(), this, nullptr, supply, nullptr)))
      return nullptr;
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    // A warning is about a name that the locale cannot spell.
    entry_ended_ = status == ARCHIVE_EOF || (status != ARCHIVE_WARN && !succeeded(status));
    return entry_ended_ ? nullptr : entry;
  }

  // By blocks: archive_read_data drops what it has gathered when it meets a fault.
  std::size_t read(std::span<char> into) override {
    std::size_t count = 0;
    while (count < into.size() && (!block_.empty() || take_block())) {
      const std::size_t copied = block_.copy(into.data() + count, into.size() - count);
      block_.remove_prefix(copied);
      count += copied;
    }
    return count;
  }

  bool damaged() const override { return damaged_ || packed_.damaged(); }

 private:
  static la_ssize_t supply(archive* /*unused*/, void* self, const void** block) {
    Entries& entries = *static_cast<Entries*>(self);
    *block = entries.input_.data();
    try {
      return static_cast<la_ssize_t>(entries.packed_.read(entries.input_));
    } catch (...) {
      entries.failure_ = std::current_exception();  // it must not unwind through C
      return ARCHIVE_FATAL;
    }
  }

  bool succeeded(int status) {
    if (failure_) std::rethrow_exception(failure_);
    damaged_ = damaged_ || status != ARCHIVE_OK;
    return status == ARCHIVE_OK;
  }

  bool take_block() {
    if (entry_ended_) return false;
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &data, &size, &offset);
    entry_ended_ = status == ARCHIVE_EOF || !succeeded(status);
    if (!entry_ended_) block_ = {static_cast<const char*>(data), size};
    return !entry_ended_;
  }

  ByteSource& packed_;
  std::vector<char> input_ = std::vector<char>(32 * kibibyte);
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::string_view block_;
  std::exception_ptr failure_;
  bool opened_ = false;
  bool entry_ended_ = true;
  bool damaged_ = false;
};

class Decompression final : public ByteSource {
 public:
  explicit Decompression(std::unique_ptr<ByteSource> packed) : packed_(std::move(packed)), entries_(*packed_) {}

  bool start(Support filter) {
    if (!entries_.allow(filter)) return false;
    entries_.allow(archive_read_support_format_raw);
    entries_.allow(archive_read_support_format_empty);
    entries_.next();
    return true;
  }

  std::size_t read(std::span<char> into) override { return entries_.read(into); }
  bool damaged() const override { return entries_.damaged(); }

 private:
  std::unique_ptr<ByteSource> packed_;
  Entries entries_;
};

// With no root, drive or "..".
std::filesystem::path harmless_path(archive_entry* entry, std::size_t place) {
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr) name = archive_entry_pathname_utf8(entry);
  const std::string spelling = replaced(replaced(printable(name == nullptr ? "" : name), '\\', "/"), ':', "_");
  std::filesystem::path path;
  for (const std::string_view part : split_list(spelling, '/')) {
    if (part.find_first_not_of(". ") != std::string_view::npos) path /= part;
  }
  return path.empty() ? std::filesystem::path(fmt::format("file{}", place)) : path;
}

}  // namespace

std::string_view compression_of(std::string_view head) {
  const auto found = std::ranges::find_if(compressions, [&](const auto& row) { return head.starts_with(row.magic); });
  return found == compressions.end() ? std::string_view() : found->name;
}

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed, std::string_view compression) {
  auto source = std::make_unique<Decompression>(std::move(packed));
  if (!source->start(std::ranges::find(compressions, compression, &Compression::name)->support)) return nullptr;
  return source;
}

bool is_archive(std::string_view head) {
  constexpr std::size_t tar_magic_at = 257;
  // A zero or a blank follows the magic, and the header is padded with zeros, which no text has.
  const bool is_tar = head.size() > tar_magic_at && head.substr(tar_magic_at).starts_with("ustar") &&
                      head.find('\0') != std::string_view::npos;
  return is_tar || head.starts_with("PK\x03\x04");
}

bool unpack_archive(InputFile& file, const std::filesystem::path& folder) {
  Entries entries(file);
  entries.allow(archive_read_support_format_tar);
  entries.allow(archive_read_support_format_zip_streamable);
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  while (archive_entry* entry = entries.next()) {
    if (++count > limits::archive_entries) {
      throw file.refusal(fmt::format("holds more than the limit of {}. Unpack it, and give the folder of the traces.",
                                     counted(limits::archive_entries, "file")));
    }
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    if (archive_entry_is_encrypted(entry) != 0)
      throw file.refusal("has a password. Unpack it, and give the trace or the folder.");
    file.unpack(entries, folder / harmless_path(entry, count), bytes);
  }
  // A checksum of the compression around a tar follows its last entry.
  std::vector<char> rest(32 * kibibyte);
  while (file.read(rest) > 0) {
  }
  return !entries.damaged();
}

}  // namespace dispatchprobe::formats
