#pragma once

#include <filesystem>

#include "stand_in/system.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {

inline std::filesystem::path tracing_stand_ins() { return product_path().parent_path() / "tracing-stand-ins"; }
inline std::filesystem::path stand_in_cupti_file() {
  return tracing_stand_ins() / (on_windows ? "toolkit/extras/CUPTI/lib64" : "toolkit/lib") / stand_in::cupti_file_name;
}
inline std::filesystem::path stand_in_cupti_12_file() {
  return stand_in_cupti_file().replace_filename(stand_in::cupti_12_file_name);
}
inline std::filesystem::path tracing_program() {
  return product_path().replace_filename("tracing_program").replace_extension(product_path().extension());
}

}  // namespace dispatchprobe::test
