// launch-bound: each kernel is over before the host has launched the next. The fix launches them all as one graph.
#include "example.cuh"

void launch_step(float* values, cudaStream_t stream) {
  for (int layer = 0; layer < 500; ++layer) {
    relax<<<1, block_size, 0, stream>>>(values, 1);  // the fault
  }
}

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  float* values = device_floats(block_size);
  const cudaStream_t stream = new_stream();

  cudaGraphExec_t step_graph = nullptr;
  if (fixed) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_step(values, stream);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&step_graph, graph, 0));
  }
  for (int step = 0; step < 30; ++step) {
    const Range range("step");
    if (fixed) {
      check(cudaGraphLaunch(step_graph, stream));
    } else {
      launch_step(values, stream);
    }
    check(cudaStreamSynchronize(stream));
  }
}
