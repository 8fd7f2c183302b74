#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace dispatchprobe::formats {

// A file's bytes from start to end, inflated on the way if it is gzipped. Throws BadInput.
class InputFile {
 public:
  static constexpr std::size_t head_bytes = 4096;

  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();

  const std::filesystem::path& path() const { return path_; }
  bool gzipped() const { return inflater_ != nullptr; }

  // The first bytes, to recognise the format by. read() gives them again.
  std::string_view head() const { return head_; }

  // Fills `into` unless the file ends first, and returns the count.
  std::size_t read(std::span<char> into);

  // Whether what was read so far ended at a cut or a fault in the compressed data.
  bool damaged() const { return damaged_; }

  // An error about this file: its name, then `predicate`.
  BadInput refusal(std::string_view predicate) const;

 private:
  struct Inflater;

  std::size_t read_stored(std::span<char> into);
  std::size_t read_inflated(std::span<char> into);
  bool has_compressed_input();
  void check_inflated_size() const;

  std::filesystem::path path_;
  std::ifstream file_;
  std::unique_ptr<Inflater> inflater_;
  std::string head_;
  std::size_t head_given_ = 0;
  bool damaged_ = false;
};

}  // namespace dispatchprobe::formats
