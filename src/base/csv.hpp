#pragma once

#include <string>
#include <vector>

namespace dispatchprobe {

// One line of RFC 4180 CSV, ending in a newline. A cell that a spreadsheet would run as a formula gets a leading
// apostrophe; numbers, negative ones too, are left as they are.
std::string csv_row(const std::vector<std::string>& cells);

}  // namespace dispatchprobe
