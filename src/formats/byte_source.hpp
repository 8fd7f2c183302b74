#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace dispatchprobe::formats {

// Bytes from start to end: a file's, or those that come of undoing one layer of compression.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `into` unless the bytes end first, and returns the count.
  virtual std::size_t read(std::span<char> into) = 0;

  // Whether what was read so far ended at a cut or a fault in compressed data.
  virtual bool damaged() const = 0;
};

// libarchive could do this too, but it checks no checksum of gzip's, and drops the last 64 KiB before a cut.
std::unique_ptr<ByteSource> gunzipped(std::unique_ptr<ByteSource> packed);

}  // namespace dispatchprobe::formats
