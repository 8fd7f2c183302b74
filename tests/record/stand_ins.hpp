#pragma once

#include <filesystem>

#include "platform/system.hpp"

namespace dispatchprobe::test {

inline std::filesystem::path tracing_stand_ins() {
  return platform::executable_path().parent_path() / "tracing-stand-ins";
}
inline std::filesystem::path stand_in_cupti_file() { return tracing_stand_ins() / "toolkit/lib/libcupti.so.13"; }
inline std::filesystem::path tracing_program() { return platform::executable_path().parent_path() / "tracing_program"; }

}  // namespace dispatchprobe::test
