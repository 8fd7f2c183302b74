#pragma once

#include "jobs/output.hpp"
#include "jobs/run_workload.hpp"
#include "model/sweep.hpp"

namespace dispatchprobe::jobs {

// Whether any option holds a list.
bool is_sweep(const RunRequest& request);

// Trials only: nothing is traced. Every cell is checked before the first is run.
Sweep run_sweep(const RunRequest& request);

// Fills in each cell's winner, and the changes between neighbours.
void choose_winners(Sweep& sweep);

void print_sweep(const Sweep& sweep, const Output& output);

}  // namespace dispatchprobe::jobs
