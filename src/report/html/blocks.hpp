#pragma once

#include <string>
#include <vector>

#include "model/picture.hpp"
#include "model/sweep.hpp"
#include "report/html/document.hpp"

// The parts of a page that are more than paragraphs and tables. Those that return a list may return an empty one.
namespace dispatchprobe::report::html {

// One of the reports that a page shows.
struct Shown {
  const Report& report;
  std::string name;  // "Before"; empty where it is the only one
};

Json ledger_blocks(const std::vector<Shown>& sides);
Json timeline_blocks(const std::vector<Shown>& sides);
// Null where there is none. `side` is the report's place among those of the timeline.
Json exhibit_of(const Report& report, const Finding& finding, std::size_t side);

Json flame_blocks(const Report& report);
Json occupancy_blocks(const Report& report);
Json system_blocks(const Report& report);
Json sweep_blocks(const Sweep& sweep);

}  // namespace dispatchprobe::report::html
