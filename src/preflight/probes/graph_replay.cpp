
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_graph_replay(Station& station) {
  constexpr int kernels = 200;
  Rig& rig = station.rig();
  const gpu::Driver& driver = rig.driver();
  gpu::Cleanups owner;
  CUgraph graph = nullptr;
  driver.cuStreamBeginCapture(rig.stream(0), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  for (int kernel = 0; kernel < kernels; ++kernel) rig.launch_empty(0);
  driver.cuStreamEndCapture(rig.stream(0), &graph);
  owner.add([&driver, graph] { driver.cuGraphDestroy.unchecked(graph); });
  CUgraphExec ready = nullptr;
  driver.cuGraphInstantiateWithFlags(&ready, graph, 0);
  owner.add([&driver, ready] { driver.cuGraphExecDestroy.unchecked(ready); });

  const auto replay = [&] {
    driver.cuGraphLaunch(ready, rig.stream(0));
    rig.wait_for(0);
  };
  return median_of(take_samples(31, [&] { return time_of(replay) / kernels; }));
}

Judgement judge_graph_replay(const Measurement& measured, const Subject& /*subject*/) {
  return judge_time(measured, "Time for each empty kernel of a replayed graph", 50 * microsecond);
}

}  // namespace

Probe graph_replay_probe() {
  return {.name = "graph-replay",
          .tolerance = 0.4,
          .remedy = "Look at the GPU's clocks and its other users, and detach any profiler.",
          .measure = measure_graph_replay,
          .judge = judge_graph_replay};
}

}  // namespace dispatchprobe::preflight
