#pragma once

#include <vector>

#include "gpu/commands.hpp"

namespace dispatchprobe::gpu {

// A kernel node whose argument changes with the pass.
struct ChangingNode {
  CUgraphNode node = nullptr;
  command::Launch* launch = nullptr;
};

// Adds a node for each command. Edges follow stream order and events.
std::vector<ChangingNode> add_nodes(Context& context, CUgraph graph, command::Commands& commands, std::uint32_t pass);

void update_node(const Driver& driver, CUgraphExec graph, const ChangingNode& changing, std::uint32_t pass);

}  // namespace dispatchprobe::gpu
