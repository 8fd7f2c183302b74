#pragma once

#include <string>

#include "model/check_result.hpp"

namespace dispatchprobe::preflight {

// Reads what `check --format json` wrote, as far as baselines, `diff` and `fleet` need it. Fields that it does not know
// are ignored. Throws BadInput with a predicate for the file's name: "is not valid JSON".
CheckResult parse_check_result(const std::string& text);

}  // namespace dispatchprobe::preflight
