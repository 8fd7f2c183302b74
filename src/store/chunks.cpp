#include "store/chunks.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "store/layout.hpp"

namespace dispatchprobe::store {
namespace {

constexpr std::size_t length_size = 4;
constexpr int compression_level = 1;  // it runs inside the traced program

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes.push_back(static_cast<char>(value));
  return bytes;
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t at = bytes.size(); at-- > 0;) value = value << 8 | static_cast<std::uint8_t>(bytes[at]);
  return value;
}

// False where the file ends first; `bytes` then holds what there was.
bool read_exactly(std::istream& file, std::size_t size, std::string& bytes) {
  bytes.resize(size);
  file.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes.size() == size;
}

}  // namespace

std::ifstream open_for_reading(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput(fmt::format("cannot read {}: {}. Check the path.", path.string(), std::strerror(errno)));
  return file;
}

ChunkReader::ChunkReader(std::istream& file, std::string_view name)
    : file_(file), name_(name), context_(ZSTD_createDCtx(), ZSTD_freeDCtx), whole_bytes_(header_size) {
  if (!context_) throw std::bad_alloc();
  std::string header;
  if (!read_exactly(file_, header_size, header) || !header.starts_with(signature)) {
    throw BadInput(
        fmt::format("{} is not a dispatchprobe recording, or ends within its header. Record it again.", name));
  }
  const auto major = from_little_endian(std::string_view(header).substr(signature.size(), 2));
  if (major != major_version) {
    throw BadInput(
        fmt::format("{} is in version {} of the recording format, and this dispatchprobe reads version {}. "
                    "Read it with a newer dispatchprobe.",
                    name, major, major_version));
  }
}

std::optional<std::string_view> ChunkReader::next_frame() {
  const bool has_length = read_exactly(file_, length_size, frame_);
  if (frame_.empty()) return std::nullopt;
  const std::uint64_t length = from_little_endian(frame_);
  // No frame is empty, but a power cut can leave a file's tail as zeros.
  if (!has_length || length == 0 || length > largest_chunk || !read_exactly(file_, length, frame_)) {
    ended_inside_chunk_ = true;
    return std::nullopt;
  }
  whole_bytes_ += length_size + length;
  ++whole_chunks_;
  return frame_;
}

std::optional<std::string_view> ChunkReader::next() {
  while (const auto frame = next_frame()) {
    if (inflate(*frame)) return content_;
    ++damaged_chunks_;
  }
  return std::nullopt;
}

bool ChunkReader::inflate(std::string_view frame) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest_chunk) return false;  // as are the codes for an unknown size and for a bad frame
  inflated_bytes_ += size;
  if (inflated_bytes_ > free_inflation + most_inflation_ratio * whole_bytes_) {
    throw BadInput(fmt::format("{} inflates to more than {} times its size, which no recording does. Record it again.",
                               name_, most_inflation_ratio));
  }
  content_.resize(size);
  return ZSTD_decompressDCtx(context_.get(), content_.data(), size, frame.data(), frame.size()) == size;
}

ChunkWriter::ChunkWriter(const std::filesystem::path& path) : file_(path), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, compression_level);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);

  std::error_code unsized;
  const std::uint64_t size = std::filesystem::file_size(path, unsized);
  std::uint64_t kept = 0;
  if (!unsized && size >= header_size) {
    std::ifstream file = open_for_reading(path);
    ChunkReader earlier(file, path.string());
    while (earlier.next_frame()) ++chunks_;
    kept = earlier.whole_bytes();
  }
  if (!unsized && kept < size) std::filesystem::resize_file(path, kept);
  if (kept == 0)
    file_.append(std::string(signature) + little_endian(major_version, 2) + little_endian(minor_version, 2));
}

void ChunkWriter::write(std::string_view content) {
  frame_.resize(ZSTD_compressBound(content.size()));
  const std::size_t size = ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), content.data(), content.size());
  if (ZSTD_isError(size) != 0)
    throw RunFailed(fmt::format("cannot compress a recording: {}.", ZSTD_getErrorName(size)));
  write_frame(std::string_view(frame_).substr(0, size));
}

void ChunkWriter::write_frame(std::string_view frame) {
  file_.append(little_endian(frame.size(), length_size).append(frame));
  ++chunks_;
}

}  // namespace dispatchprobe::store
