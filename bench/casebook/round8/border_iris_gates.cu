// Looks up each traveller's iris code at a border's gates, and enrols those whom it has not seen before.
#include <algorithm>
#include <cstdint>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kWords = 32, kKnown = 800000, kTravellers = 280, kMostDifferingBits = 650;
constexpr size_t kCodeBytes = kWords * sizeof(uint64_t);

// A warp compares the probe with one enrolled code.
__global__ void match(const uint64_t* gallery, int enrolled, const uint64_t* probe, int* found) {
  const int person = blockIdx.x * 8 + threadIdx.x / kWords, word = threadIdx.x % kWords;
  if (person >= enrolled) return;
  int differing = __popcll(gallery[person * kWords + word] ^ probe[word]);
  for (int lane = 16; lane > 0; lane /= 2) differing += __shfl_down_sync(~0u, differing, lane);
  if (word == 0 && differing <= kMostDifferingBits) atomicMax(found, person);
}

int main(int argc, char** argv) {
  std::mt19937_64 random(5);
  std::vector<uint64_t> codes;
  codes.reserve((kKnown + kTravellers) * kWords);
  while (codes.size() < kKnown * kWords) codes.push_back(random());

  const bool fixed = casebook::begin(argc, argv);
  uint64_t* gallery = casebook::device_array<uint64_t>((kKnown + kTravellers) * kWords);
  uint64_t* probe = casebook::device_array<uint64_t>(kWords);
  int* found = casebook::device_array<int>(1);
  uint64_t* camera = casebook::pinned_array<uint64_t>(kWords);
  int* identity = casebook::pinned_array<int>(1);
  int enrolled = kKnown;
  casebook::check(cudaMemcpy(gallery, codes.data(), enrolled * kCodeBytes, cudaMemcpyHostToDevice));

  for (int traveller = 0; traveller < kTravellers; ++traveller) {
    std::this_thread::sleep_for(std::chrono::microseconds(1000 + random() % 6000));
    std::copy_n(&codes[random() % enrolled * kWords], kWords, camera);
    if (random() % 22 == 0) std::generate_n(camera, kWords, [&] { return random(); });

    const casebook::Step step;
    cudaMemcpyAsync(probe, camera, kCodeBytes, cudaMemcpyHostToDevice);
    cudaMemsetAsync(found, 0xff, sizeof(int));
    match<<<(enrolled + 7) / 8, 8 * kWords>>>(gallery, enrolled, probe, found);
    casebook::check(cudaMemcpy(identity, found, sizeof(int), cudaMemcpyDeviceToHost));
    if (*identity >= 0) continue;
    codes.insert(codes.end(), camera, camera + kWords);
    ++enrolled;
    if (fixed) {
      casebook::check(cudaMemcpy(gallery + (enrolled - 1) * kWords, camera, kCodeBytes, cudaMemcpyHostToDevice));
    } else {
      casebook::check(cudaMemcpy(gallery, codes.data(), enrolled * kCodeBytes, cudaMemcpyHostToDevice));  // the fault
    }
  }
  std::printf("%d travellers enrolled\n", enrolled - kKnown);
  return casebook::report(5);
}
