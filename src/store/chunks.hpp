#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "platform/append_file.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// The outer layer of a .dprobe file: a header, then chunks, each a length and one checksummed zstd frame.
namespace dispatchprobe::store {

// Throws BadInput, with the system's reason.
std::ifstream open_for_reading(const std::filesystem::path& path);

class ChunkReader {
 public:
  // Throws BadInput unless the header is of a version that this build reads. Messages call the file `name`.
  ChunkReader(std::istream& file, std::string_view name);

  // The next chunk that is all there, still compressed.
  std::optional<std::string_view> next_frame();

  // The content of the next sound chunk. Throws BadInput where the file inflates past the limit.
  std::optional<std::string_view> next();

  std::uint64_t whole_bytes() const { return whole_bytes_; }  // up to the end of the last chunk read
  std::uint64_t whole_chunks() const { return whole_chunks_; }
  std::uint64_t damaged_chunks() const { return damaged_chunks_; }
  bool ended_inside_chunk() const { return ended_inside_chunk_; }

 private:
  bool inflate(std::string_view frame);

  std::istream& file_;
  std::string name_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::string frame_;
  std::string content_;
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t whole_chunks_ = 0;
  std::uint64_t inflated_bytes_ = 0;
  std::uint64_t damaged_chunks_ = 0;
  bool ended_inside_chunk_ = false;
};

class ChunkWriter {
 public:
  // Starts the file, or carries on after its last whole chunk.
  explicit ChunkWriter(const std::filesystem::path& path);

  void write(std::string_view content);
  void write_frame(std::string_view frame);

  std::uint64_t chunks() const { return chunks_; }  // in the file, whoever wrote them

 private:
  platform::AppendFile file_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string frame_;
  std::uint64_t chunks_ = 0;
};

}  // namespace dispatchprobe::store
