#include "formats/input_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>
#include <vector>

#include "base/text.hpp"
#include "formats/limits.hpp"
#include "formats/refusals.hpp"

namespace dispatchprobe::formats {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";
constexpr int gzip_window_bits = MAX_WBITS + 16;

}  // namespace

struct InputFile::Inflater {
  Inflater() {
    if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&stream); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  z_stream stream{};
  std::vector<char> input = std::vector<char>(128 * kibibyte);
  // zlib's own totals have 32 bits on Windows, and restart with each member.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_made = 0;
  std::uint64_t file_bytes = 0;
  bool ended = false;
};

InputFile::InputFile(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
  if (!file_) throw refusal(fmt::format("cannot be opened: {}.", std::generic_category().message(errno)));
  head_.resize(head_bytes);
  head_.resize(read_stored(head_));
  if (!head_.starts_with(gzip_magic)) return;

  file_.clear();
  file_.seekg(0);
  inflater_ = std::make_unique<Inflater>();
  std::error_code no_size;
  const std::uint64_t size = std::filesystem::file_size(path, no_size);
  inflater_->file_bytes = no_size ? 0 : size;
  head_.resize(head_bytes);
  head_.resize(read_inflated(head_));
}

InputFile::~InputFile() = default;

BadInput InputFile::refusal(std::string_view predicate) const {
  return BadInput(fmt::format("{} {}", printable(path_.string()), predicate));
}

std::size_t InputFile::read(std::span<char> into) {
  const std::size_t from_head = head_.copy(into.data(), into.size(), head_given_);
  head_given_ += from_head;
  const std::span<char> rest = into.subspan(from_head);
  return from_head + (gzipped() ? read_inflated(rest) : read_stored(rest));
}

std::size_t InputFile::read_stored(std::span<char> into) {
  file_.read(into.data(), std::ssize(into));
  if (file_.bad()) throw refusal(fmt::format("cannot be read: {}.", std::generic_category().message(errno)));
  return static_cast<std::size_t>(file_.gcount());
}

bool InputFile::has_compressed_input() {
  z_stream& stream = inflater_->stream;
  if (stream.avail_in == 0) {
    stream.next_in = reinterpret_cast<Bytef*>(inflater_->input.data());
    stream.avail_in = static_cast<uInt>(read_stored(inflater_->input));
    inflater_->bytes_read += stream.avail_in;
  }
  return stream.avail_in > 0;
}

std::size_t InputFile::read_inflated(std::span<char> into) {
  z_stream& stream = inflater_->stream;
  stream.next_out = reinterpret_cast<Bytef*>(into.data());
  stream.avail_out = static_cast<uInt>(into.size());
  while (stream.avail_out > 0 && !inflater_->ended) {
    has_compressed_input();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      // Parallel compressors write several members. Anything else after one is padding, as it is to gzip.
      const bool another = has_compressed_input() && static_cast<char>(*stream.next_in) == gzip_magic.front();
      inflater_->ended = !another || inflateReset(&stream) != Z_OK;
    } else if (status != Z_OK) {
      inflater_->ended = true;
      damaged_ = true;
    }
  }
  const std::size_t count = into.size() - stream.avail_out;
  inflater_->bytes_made += count;
  check_inflated_size();
  return count;
}

// Judges the whole file by the ratio so far, so that a refusal takes a moment and not the time to reach the limit.
void InputFile::check_inflated_size() const {
  constexpr std::uint64_t fair_sample = 128 * mebibyte;
  if (inflater_->bytes_made < fair_sample) return;
  const std::uint64_t used = inflater_->bytes_read - inflater_->stream.avail_in;
  const std::uint64_t ratio = inflater_->bytes_made / used;
  if (std::max(inflater_->bytes_made, ratio * inflater_->file_bytes) <= limits::inflated_bytes) return;
  throw refusal(past_inflated_limit());
}

}  // namespace dispatchprobe::formats
