#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "formats/byte_source.hpp"
#include "formats/input_file.hpp"

// All that knows libarchive.
namespace dispatchprobe::formats {

// The compression that `head` shows, other than gzip: "zstd", "xz", "bzip2" or "lz4". Else empty.
std::string_view compression_of(std::string_view head);

// Null where this build lacks that compression.
std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed, std::string_view compression);

bool is_archive(std::string_view head);  // zip or tar

// Writes an archive's regular files below `folder`, and nowhere else whatever their names. False if it is cut short
// or damaged, so that some may be missing. Throws BadInput.
bool unpack_archive(InputFile& file, const std::filesystem::path& folder);

}  // namespace dispatchprobe::formats
