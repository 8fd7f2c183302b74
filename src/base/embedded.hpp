#pragma once

#include <span>
#include <string_view>

namespace dispatchprobe {

// A file compiled into the binary by dispatchprobe_embed (cmake/Embed.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

}  // namespace dispatchprobe
