#include "gpu/graph_runner.hpp"

#include <algorithm>
#include <utility>

#include "gpu/issuer.hpp"

namespace dispatchprobe::gpu::command {

// Updating by node needs the nodes' handles, which building by hand gives.
GraphRunner::GraphRunner(Context& context, GraphBuild build, GraphRefresh refresh, Commands body, CUevent edge)
    : context_(context),
      driver_(context.driver()),
      captured_(build == GraphBuild::captured && refresh != GraphRefresh::update_nodes),
      refresh_(refresh),
      body_(std::move(body)),
      edge_(edge) {
  for (const Command& next : body_) {
    const bool known = next.stream == body_.front().stream || std::ranges::count(side_streams_, next.stream) > 0;
    if (!known) side_streams_.push_back(next.stream);
  }
}

GraphRunner::~GraphRunner() {
  if (executable_ != nullptr) driver_.cuGraphExecDestroy.unchecked(executable_);
  if (graph_ != nullptr) driver_.cuGraphDestroy.unchecked(graph_);
}

void GraphRunner::prepare() {
  build(0);
  instantiate();
  driver_.cuGraphUpload(executable_, body_.front().stream);
  driver_.cuStreamSynchronize(body_.front().stream);
}

void GraphRunner::launch(CUstream stream, std::uint32_t pass) {
  if (refresh_ == GraphRefresh::instantiate) {
    build(pass);
    instantiate();
  } else if (refresh_ == GraphRefresh::update_graph) {
    build(pass);
    CUgraphExecUpdateResultInfo outcome{};
    driver_.cuGraphExecUpdate(executable_, graph_, &outcome);
  } else if (refresh_ == GraphRefresh::update_nodes) {
    for (const ChangingNode& changing : changing_) update_node(driver_, executable_, changing, pass);
  }
  driver_.cuGraphLaunch(executable_, stream);
}

void GraphRunner::build(std::uint32_t pass) {
  if (graph_ != nullptr) driver_.cuGraphDestroy(std::exchange(graph_, nullptr));
  if (captured_) return capture(pass);
  driver_.cuGraphCreate(&graph_, 0);
  changing_ = add_nodes(context_, graph_, body_, pass);
}

void GraphRunner::capture(std::uint32_t pass) {
  CUstream origin = body_.front().stream;
  driver_.cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    if (!side_streams_.empty()) driver_.cuEventRecord(edge_, origin);
    for (CUstream side : side_streams_) driver_.cuStreamWaitEvent(side, edge_, 0);
    Issuer(context_, pass).issue(body_);
    for (CUstream side : side_streams_) {
      driver_.cuEventRecord(edge_, side);
      driver_.cuStreamWaitEvent(origin, edge_, 0);
    }
  } catch (...) {
    driver_.cuStreamEndCapture.unchecked(origin, &graph_);  // other trials need these streams
    throw;
  }
  driver_.cuStreamEndCapture(origin, &graph_);
}

void GraphRunner::instantiate() {
  if (executable_ != nullptr) driver_.cuGraphExecDestroy(std::exchange(executable_, nullptr));
  driver_.cuGraphInstantiateWithFlags(&executable_, graph_, 0);
}

}  // namespace dispatchprobe::gpu::command
