// Searches random fixture lists for the one that is fairest to the teams, with a thread for each of two leagues.
#include <climits>
#include <thread>

#include "casebook.cuh"

constexpr int kLeagues = 2, kBatches = 75, kLists = 1 << 22, kMatches = 2048;

// A list is made from its seed. The best one is kept as its cost, followed by that seed.
__global__ void try_lists(unsigned first_seed, unsigned teams, unsigned long long* best) {
  const unsigned seed = first_seed + blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = seed * 2654435761u, was_home = 0, cost = 0;
  for (int match = 0; match < kMatches; ++match) {
    state = state * 1664525u + 1013904223u;
    const unsigned home = 1u << __umulhi(state, teams), away = 1u << __umulhi(state << 10, teams);
    cost += (was_home & home) != 0;
    cost += (was_home & away) == 0;
    was_home = (was_home | home) & ~away;
  }
  const unsigned long long entry = static_cast<unsigned long long>(cost) << 32 | seed;
  if (entry < *best) atomicMin(best, entry);
}

void search(unsigned teams, unsigned long long* best, unsigned long long* leader) {
  cudaStream_t stream = nullptr;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  *leader = ULLONG_MAX;
  cudaMemcpyAsync(best, leader, sizeof *best, cudaMemcpyHostToDevice, stream);
  for (unsigned batch = 0; batch < kBatches; ++batch) {
    const casebook::Step step;
    try_lists<<<kLists / 256, 256, 0, stream>>>(batch * kLists, teams, best);
    cudaMemcpyAsync(leader, best, sizeof *best, cudaMemcpyDeviceToHost, stream);
    casebook::check(cudaStreamSynchronize(stream));
    if (*leader >> 32 == 0) break;
  }
  casebook::check(cudaGetLastError());
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  auto* best = casebook::device_array<unsigned long long>(kLeagues);
  auto* leaders = casebook::pinned_array<unsigned long long>(kLeagues);
  std::vector<std::thread> threads;
  for (int league = 0; league < kLeagues; ++league) {
    threads.emplace_back(search, 20u + 4u * league, best + league, leaders + league);
  }
  for (std::thread& thread : threads) thread.join();
  for (int league = 0; league < kLeagues; ++league) std::printf("%llu repeated venues\n", leaders[league] >> 32);
  return casebook::report(6);
}
