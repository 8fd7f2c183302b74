#pragma once

#include "measure/trials.hpp"
#include "model/sweep.hpp"
#include "workload/files/workload_file.hpp"
#include "workload/patterns/settings.hpp"

namespace dispatchprobe::measure {

// Whether any option holds a list.
bool is_sweep(const workload::OptionValues& options);

// The workload, given one value for each option.
using PlanMaker = std::function<workload::TitledPlan(const workload::OptionValues&)>;

// Trials only: nothing is traced. Every cell is checked before the first is run.
Sweep run_sweep(const workload::OptionValues& options, const PlanMaker& make_plan, const TrialSettings& settings);

// Fills in each cell's winner, and the changes between neighbours.
void choose_winners(Sweep& sweep);

}  // namespace dispatchprobe::measure
