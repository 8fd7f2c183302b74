#include <zlib.h>

#include <new>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "formats/byte_source.hpp"

namespace dispatchprobe::formats {
namespace {

class Gunzip final : public ByteSource {
 public:
  explicit Gunzip(std::unique_ptr<ByteSource> packed) : packed_(std::move(packed)) {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() override { inflateEnd(&stream_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  std::size_t read(std::span<char> into) override {
    constexpr Bytef start_of_a_member = 0x1f;
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0 && !ended_) {
      has_input();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_STREAM_END) {
        // Parallel compressors write several members. Anything else after one is padding, as it is to gzip.
        ended_ = !has_input() || *stream_.next_in != start_of_a_member || inflateReset(&stream_) != Z_OK;
      } else if (status != Z_OK) {
        ended_ = true;
        damaged_ = true;
      }
    }
    return into.size() - stream_.avail_out;
  }

  bool damaged() const override { return damaged_ || packed_->damaged(); }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = static_cast<uInt>(packed_->read(input_));
    }
    return stream_.avail_in > 0;
  }

  std::unique_ptr<ByteSource> packed_;
  z_stream stream_{};
  std::vector<char> input_ = std::vector<char>(32 * kibibyte);
  bool ended_ = false;
  bool damaged_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> gunzipped(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Gunzip>(std::move(packed));
}

}  // namespace dispatchprobe::formats
