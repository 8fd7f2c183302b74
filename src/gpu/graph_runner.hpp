#pragma once

#include <vector>

#include "gpu/commands.hpp"
#include "gpu/graph_nodes.hpp"

namespace dispatchprobe::gpu::command {

// One CUDA graph: built once, and refreshed before each launch where its arguments change.
class GraphRunner {
 public:
  // The body may use no default stream. `edge` is for tying its streams together during capture.
  GraphRunner(Context& context, GraphBuild build, GraphRefresh refresh, Commands body, CUevent edge);
  ~GraphRunner();
  GraphRunner(const GraphRunner&) = delete;
  GraphRunner& operator=(const GraphRunner&) = delete;

  // Builds and instantiates it, and sends it to the GPU ahead of its first launch.
  void prepare();

  void launch(CUstream stream, std::uint32_t pass);

 private:
  void build(std::uint32_t pass);
  void capture(std::uint32_t pass);
  void instantiate();

  Context& context_;
  const Driver& driver_;
  bool captured_;
  GraphRefresh refresh_;
  Commands body_;
  CUevent edge_;
  std::vector<CUstream> side_streams_;
  std::vector<ChangingNode> changing_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
};

}  // namespace dispatchprobe::gpu::command
