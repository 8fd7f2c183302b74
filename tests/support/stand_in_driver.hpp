#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "support/product.hpp"

namespace dispatchprobe::test {

inline constexpr const char* library_path_variable = on_windows ? "PATH" : "LD_LIBRARY_PATH";

// Its value for these folders of the build.
inline std::string library_path(std::initializer_list<const char*> folders) {
  std::string path;
  for (const char* folder : folders) {
    if (!path.empty()) path += on_windows ? ';' : ':';
    path += (product_path().parent_path() / folder).string();
  }
  return path;
}

// The environment in which the product finds the stand-in driver of tests/stand_in, and no CUPTI.
inline std::map<std::string, std::string> with_stand_in_driver(const std::string& fault = "") {
  return {{library_path_variable, library_path({"stand-in-driver"})},
          {"DISPATCHPROBE_CUPTI", "/nonexistent"},
          {"STAND_IN_FAULT", fault}};
}

// The same, with an NVML that gives these answers.
inline std::map<std::string, std::string> with_stand_in_driver_and_nvml(std::map<std::string, std::string> answers) {
  answers[library_path_variable] = library_path({"stand-in-driver", "stand-in-nvml"});
  answers.merge(with_stand_in_driver());
  return answers;
}

}  // namespace dispatchprobe::test
