// Replays a firewall's connection log against six threat feeds, and counts the connections that any of them lists.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/sequence.h>

#include <cstdint>
#include <random>

#include "casebook.cuh"

constexpr int kFeeds = 6, kListed = 1 << 22, kConnections = 1 << 18, kLogs = 8, kBatches = 350;

struct Feed {
  std::string name;
  thrust::device_vector<uint32_t> addresses;
};

// Counts a listed address, and clears it so that no later feed counts it again.
struct Strike {
  const uint32_t* listed;
  int* blocked;
  __device__ void operator()(uint32_t& address) const {
    if (!thrust::binary_search(thrust::seq, listed, listed + kListed, address)) return;
    atomicAdd(blocked, 1);
    address = 0;
  }
};

void screen(const Feed& feed, uint32_t* sources, int* blocked) {
  const Strike strike{thrust::raw_pointer_cast(feed.addresses.data()), blocked};
  thrust::for_each(thrust::cuda::par_nosync, sources, sources + kConnections, strike);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  std::vector<Feed> feeds(kFeeds);
  for (uint32_t i = 0; i < kFeeds; ++i) {
    feeds[i].name = "feed " + std::to_string(i);
    feeds[i].addresses.resize(kListed);
    thrust::sequence(feeds[i].addresses.begin(), feeds[i].addresses.end(), i + 1, 1001 + 4 * i);
  }
  uint32_t* logs = casebook::pinned_array<uint32_t>(kLogs * kConnections);
  std::mt19937 random(8);
  for (int i = 0; i < kLogs * kConnections; ++i) logs[i] = random();
  uint32_t* sources = casebook::device_array<uint32_t>(kConnections);
  int* blocked = casebook::device_array<int>(1);
  int* total = casebook::pinned_array<int>(1);

  for (int batch = 0; batch < kBatches; ++batch) {
    const casebook::Step step;
    const uint32_t* log = logs + batch % kLogs * kConnections;
    cudaMemcpyAsync(sources, log, kConnections * sizeof(uint32_t), cudaMemcpyHostToDevice);
    if (fixed) {
      for (const auto& feed : feeds) screen(feed, sources, blocked);
    } else {
      for (auto feed : feeds) screen(feed, sources, blocked);  // the fault
    }
    casebook::check(cudaMemcpy(total, blocked, sizeof(int), cudaMemcpyDeviceToHost));
  }
  std::printf("%d connections would have been blocked\n", *total);
  return casebook::report(5);
}
