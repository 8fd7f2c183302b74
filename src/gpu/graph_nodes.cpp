#include "gpu/graph_nodes.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "gpu/copy_shapes.hpp"

namespace dispatchprobe::gpu {
namespace {

CUDA_KERNEL_NODE_PARAMS kernel_node_parameters(const command::Launch& launch, void** argument) {
  return {launch.function, launch.grid, 1, 1, launch.block, 1, 1, launch.shared_bytes, argument};
}

class NodeBuilder {
 public:
  NodeBuilder(Context& context, CUgraph graph, std::uint32_t pass)
      : context_(context), driver_(context.driver()), graph_(graph), pass_(pass) {}

  std::vector<ChangingNode> add_all(command::Commands& commands) {
    for (command::Command& next : commands) {
      std::visit([&](auto& action) { this->add(ends_[next.stream], action); }, next.action);
    }
    return changing_;
  }

 private:
  // What the next node of a stream must follow.
  using Ends = std::vector<CUgraphNode>;

  template <typename Call, typename... Arguments>
  void add_node(Ends& ends, const Call& call, Arguments... arguments) {
    CUgraphNode node = nullptr;
    call(&node, graph_, ends.data(), ends.size(), arguments...);
    ends = {node};
  }

  void add(Ends& ends, command::Launch& launch) {
    void* argument = launch.argument_for(pass_);
    const CUDA_KERNEL_NODE_PARAMS parameters = kernel_node_parameters(launch, &argument);
    add_node(ends, driver_.cuGraphAddKernelNode, &parameters);
    if (launch.changing_tag) changing_.push_back({ends.front(), &launch});
  }

  void add(Ends& ends, command::Transfer& transfer) {
    const CUDA_MEMCPY3D shape = copy_shape(transfer.direction, transfer.from.address(), transfer.to.address(),
                                           {.row_bytes = transfer.bytes, .rows = 1, .layers = 1});
    add_node(ends, driver_.cuGraphAddMemcpyNode, &shape, context_.handle());
  }

  void add(Ends& ends, command::TileTransfer& transfer) {
    add_node(ends, driver_.cuGraphAddMemcpyNode, transfer.shape.get(), context_.handle());
  }

  void add(Ends& ends, command::Fill& fill) {
    const unsigned element_bytes = fill.words ? 4 : 1;
    const CUDA_MEMSET_NODE_PARAMS parameters{
        fill.target.address(),      0, fill.words ? fill.value : fill.value & 0xFFU, element_bytes,
        fill.bytes / element_bytes, 1};
    add_node(ends, driver_.cuGraphAddMemsetNode, &parameters, context_.handle());
  }

  void add(Ends& ends, command::HostTask& task) {
    const CUDA_HOST_NODE_PARAMS parameters{command::perform_task, &task};
    add_node(ends, driver_.cuGraphAddHostNode, &parameters);
  }

  void add(Ends& ends, command::Record& record) { recorded_[record.event] = ends; }

  // The driver refuses an edge that is listed twice.
  void add(Ends& ends, command::Wait& wait) {
    for (CUgraphNode node : recorded_.at(wait.event)) {
      if (std::ranges::find(ends, node) == ends.end()) ends.push_back(node);
    }
  }

  // A kernel copies the flag into the node's condition: once before the node, and for a loop after every turn.
  void add(Ends& ends, command::Branch& branch) {
    CUgraphConditionalHandle handle = 0;
    driver_.cuGraphConditionalHandleCreate(&handle, graph_, context_.handle(), 0, 0);
    command::Launch set_condition{.function = context_.function(Module::conditional, "set_condition"),
                                  .argument = device::ConditionUpdate{handle, branch.flag, branch.mask}};
    add(ends, set_condition);

    CUgraphNodeParams parameters{};
    parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    parameters.conditional = {handle, branch.loops ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF, 1, nullptr,
                              context_.handle()};
    CUgraphNode node = nullptr;
    driver_.cuGraphAddNode(&node, graph_, ends.data(), nullptr, ends.size(), &parameters);
    ends = {node};

    NodeBuilder body(context_, parameters.conditional.phGraph_out[0], pass_);
    body.add_all(branch.body);
    if (branch.loops) body.add(body.ends_[branch.body.back().stream], set_condition);
  }

  template <typename Other>
  void add(Ends& /*ends*/, Other& /*action*/) {
    throw std::logic_error("a step that validation keeps out of graphs is in one");
  }

  Context& context_;
  const Driver& driver_;
  CUgraph graph_;
  std::uint32_t pass_;
  std::map<CUstream, Ends> ends_;
  std::map<const command::Event*, Ends> recorded_;
  std::vector<ChangingNode> changing_;
};

}  // namespace

std::vector<ChangingNode> add_nodes(Context& context, CUgraph graph, command::Commands& commands, std::uint32_t pass) {
  return NodeBuilder(context, graph, pass).add_all(commands);
}

void update_node(const Driver& driver, CUgraphExec graph, const ChangingNode& changing, std::uint32_t pass) {
  void* argument = changing.launch->argument_for(pass);
  const CUDA_KERNEL_NODE_PARAMS parameters = kernel_node_parameters(*changing.launch, &argument);
  driver.cuGraphExecKernelNodeSetParams(graph, changing.node, &parameters);
}

}  // namespace dispatchprobe::gpu
