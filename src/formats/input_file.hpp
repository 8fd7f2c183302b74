#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "formats/byte_source.hpp"

namespace dispatchprobe::formats {

// A file's bytes from start to end, decompressed on the way. Throws BadInput.
class InputFile final : public ByteSource {
 public:
  static constexpr std::size_t head_bytes = 4096;

  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  bool compressed() const { return compressed_; }

  // The first bytes, to recognise the format by. read() gives them again.
  std::string_view head() const { return head_; }

  std::size_t read(std::span<char> into) override;
  bool damaged() const override { return source_->damaged(); }

  // Writes `content`, which is this file or a part of it, as a plain file. `bytes` sums all that was written so.
  void unpack(ByteSource& content, const std::filesystem::path& destination, std::uint64_t& bytes) const;

  // An error about this file: its name, then `predicate`.
  BadInput refusal(std::string_view predicate) const;

 private:
  void peek();
  void check_growth(std::uint64_t bytes) const;

  std::filesystem::path path_;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t stored_bytes_read_ = 0;
  std::uint64_t bytes_given_ = 0;
  std::unique_ptr<ByteSource> source_;
  std::string head_;
  bool compressed_ = false;
};

}  // namespace dispatchprobe::formats
