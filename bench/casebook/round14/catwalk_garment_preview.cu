// Bends the panels of a collection's garments to follow their handles, for a live preview at 100 frames a second.
#include <thread>

#include "casebook.cuh"

constexpr int kPanels = 240, kHandles = 64, kSide = 128, kFrames = 110;
constexpr size_t kPanelBytes = kHandles * sizeof(float4);

// A handle holds its place on the flat panel in x and y, and its displacement in z and w.
__global__ void bend_panels(const float4* all_handles, float2* displacements) {
  __shared__ float4 handles[kHandles];
  if (threadIdx.x < kHandles) handles[threadIdx.x] = all_handles[blockIdx.x * kHandles + threadIdx.x];
  __syncthreads();
  for (int vertex = threadIdx.x; vertex < kSide * kSide; vertex += blockDim.x) {
    const float u = vertex % kSide, v = vertex / kSide;
    float total = 0, outward = 0, downward = 0;
    for (int i = 0; i < kHandles; ++i) {
      const float4 handle = handles[i];
      const float weight = __fdividef(1.0f, 1.0f + (u - handle.x) * (u - handle.x) + (v - handle.y) * (v - handle.y));
      total += weight;
      outward += weight * handle.z;
      downward += weight * handle.w;
    }
    displacements[blockIdx.x * kSide * kSide + vertex] = make_float2(outward / total, downward / total);
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  constexpr int kPoses = 8, kPoseHandles = kPanels * kHandles;
  float4* walk = casebook::pinned_array<float4>(kPoses * kPoseHandles);
  for (int i = 0; i < kPoses * kPoseHandles; ++i) {
    walk[i] = make_float4(16 * (i % 8), 16 * (i / 8 % 8), sinf(0.01f * i), 0.2f * cosf(0.03f * i));
  }
  float4* handles = casebook::device_array<float4>(kPoseHandles);
  float2* displacements = casebook::device_array<float2>(kPanels * kSide * kSide);
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto opening = casebook::Clock::now();
  for (int frame = 0; frame < kFrames; ++frame) {
    std::this_thread::sleep_until(opening + frame * std::chrono::milliseconds(10));
    const casebook::Step step;
    const float4* pose = walk + frame % kPoses * kPoseHandles;
    if (fixed) {
      casebook::check(cudaMemcpyAsync(handles, pose, kPanels * kPanelBytes, cudaMemcpyHostToDevice, stream));
    } else {
      for (int at = 0; at < kPoseHandles; at += kHandles) {
        cudaMemcpyAsync(handles + at, pose + at, kPanelBytes, cudaMemcpyHostToDevice, stream);  // the fault
      }
    }
    bend_panels<<<kPanels, 1024, 0, stream>>>(handles, displacements);
    casebook::check(cudaStreamSynchronize(stream));  // the renderer reads the mesh next
  }
  return casebook::report(5);
}
