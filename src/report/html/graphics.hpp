#pragma once

#include <string>
#include <vector>

#include "model/sweep.hpp"
#include "report/document.hpp"
#include "report/json_parts.hpp"

// The parts that only a page has. Each adds nothing where it has nothing to draw.
namespace dispatchprobe::report::html {

// One of the reports that a page shows.
struct Shown {
  const Report& report;
  std::string name;  // "Before"; empty where it is the only one
  double steps = 0;  // in a comparison: how many of the matched steps its window holds, and their noun
  std::string step;
};

void add_graphic(Document& document, Json data);
void add_plots(Document& document, const std::string& caption, Json plots);
Json plot_over_time(std::string_view title, std::string_view note, std::string_view unit, Json series);
Json with_window_shaded(Json plot, const Report& report);

void add_ledger_bars(Document& document, const std::vector<Shown>& sides);
void add_timeline(Document& document, const std::vector<Shown>& sides);
void add_flame_graph(Document& document, const Report& report);
void add_occupancy_plots(Document& document, const Report& report);
void add_counter_plots(Document& document, const Report& report);
void add_memory_graphics(Document& document, const Report& report);  // in the section that is open
void add_system_plots(Document& document, const Report& report);
void add_sweep_plots(Document& document, const Sweep& sweep);

}  // namespace dispatchprobe::report::html
