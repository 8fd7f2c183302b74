#include "formats/input_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "formats/archives.hpp"
#include "formats/limits.hpp"
#include "formats/refusals.hpp"

namespace dispatchprobe::formats {
namespace {

class StoredBytes final : public ByteSource {
 public:
  StoredBytes(const InputFile& owner, std::uint64_t& bytes_read)
      : owner_(owner), file_(owner.path(), std::ios::binary), bytes_read_(bytes_read) {
    if (!file_) fail("opened");
  }

  std::size_t read(std::span<char> into) override {
    file_.read(into.data(), std::ssize(into));
    if (file_.bad()) fail("read");
    bytes_read_ += static_cast<std::uint64_t>(file_.gcount());
    return static_cast<std::size_t>(file_.gcount());
  }

  bool damaged() const override { return false; }

 private:
  [[noreturn]] void fail(std::string_view verb) const {
    throw owner_.refusal(fmt::format("cannot be {}: {}.", verb, std::generic_category().message(errno)));
  }

  const InputFile& owner_;
  std::ifstream file_;
  std::uint64_t& bytes_read_;
};

// Gives again the bytes that were taken to see what a source holds.
class Rewound final : public ByteSource {
 public:
  Rewound(std::string taken, std::unique_ptr<ByteSource> rest) : taken_(std::move(taken)), rest_(std::move(rest)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = taken_.copy(into.data(), into.size(), given_);
    given_ += count;
    return count + rest_->read(into.subspan(count));
  }

  bool damaged() const override { return rest_->damaged(); }

 private:
  std::string taken_;
  std::size_t given_ = 0;
  std::unique_ptr<ByteSource> rest_;
};

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  source_ = std::make_unique<StoredBytes>(*this, stored_bytes_read_);
  std::error_code no_size;
  const std::uint64_t size = std::filesystem::file_size(path_, no_size);
  stored_bytes_ = no_size ? 0 : size;
  for (int layers = 0;; ++layers) {
    peek();
    const std::string_view compression = head_.starts_with("\x1f\x8b") ? "gzip" : compression_of(head_);
    if (compression.empty()) return;
    if (layers == limits::compression_layers)
      throw refusal(fmt::format("is compressed more than {} times over. Decompress it first.", layers));
    source_ = compression == "gzip" ? gunzipped(std::move(source_)) : decompressed(std::move(source_), compression);
    if (!source_)
      throw refusal(fmt::format("is compressed with {0}, which this build lacks. Run `{0} -d` on it.", compression));
    compressed_ = true;
  }
}

void InputFile::peek() {
  head_.resize(head_bytes);
  head_.resize(source_->read(head_));
  source_ = std::make_unique<Rewound>(head_, std::move(source_));
}

BadInput InputFile::refusal(std::string_view predicate) const {
  return BadInput(fmt::format("{} {}", printable(path_.string()), predicate));
}

std::size_t InputFile::read(std::span<char> into) {
  const std::size_t count = source_->read(into);
  bytes_given_ += count;
  if (compressed_) check_growth(bytes_given_);
  return count;
}

void InputFile::unpack(ByteSource& content, const std::filesystem::path& destination, std::uint64_t& bytes) const {
  std::error_code shown_below;
  std::filesystem::create_directories(destination.parent_path(), shown_below);
  std::ofstream out(destination, std::ios::binary);
  std::string piece(64 * kibibyte, '\0');
  for (std::size_t count = 0; out && (count = content.read(piece)) > 0;) {
    check_growth(bytes += count);
    out.write(piece.data(), static_cast<std::streamsize>(count));
  }
  if (!out.flush())
    throw refusal("cannot be unpacked in the temporary folder. Make room there, or set TMPDIR to another folder.");
}

// Judges the whole file by the ratio so far, so that a refusal takes a moment and not the time to reach the limit.
void InputFile::check_growth(std::uint64_t bytes) const {
  constexpr std::uint64_t fair_sample = 128 * mebibyte;
  if (bytes < fair_sample) return;
  const std::uint64_t ratio = bytes / stored_bytes_read_;
  if (std::max(bytes, ratio * stored_bytes_) > limits::inflated_bytes) throw refusal(past_inflated_limit());
}

}  // namespace dispatchprobe::formats
