#pragma once

#include "workload/files/references.hpp"

namespace dispatchprobe::workload {

// Adds the file's steps to the plan's threads, with repeats written out. Throws Flaw.
void read_steps(const std::vector<const toml::node*>& steps, References& references, Plan& plan);

}  // namespace dispatchprobe::workload
