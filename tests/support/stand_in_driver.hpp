#pragma once

#include <map>
#include <string>

#include "support/product.hpp"

namespace dispatchprobe::test {

// The environment in which the product finds the stand-in driver of tests/stand_in, and no CUPTI.
inline std::map<std::string, std::string> with_stand_in_driver(const std::string& fault = "") {
  return {{"LD_LIBRARY_PATH", (product_path().parent_path() / "stand-in-driver").string()},
          {"DISPATCHPROBE_CUPTI", "/nonexistent"},
          {"STAND_IN_FAULT", fault}};
}

}  // namespace dispatchprobe::test
