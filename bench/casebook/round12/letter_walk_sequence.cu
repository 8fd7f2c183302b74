// Sorts each wave of letters into the order of the postal walks, and counts the letters for each walk.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include "casebook.cuh"

constexpr unsigned kLetters = 1 << 20, kWalks = 4096, kDoorsPerWalk = 1024, kWaves = 120;

struct ReadBarcode {
  unsigned wave;
  __host__ __device__ unsigned operator()(unsigned letter) const {
    const unsigned mixed = (letter + wave * kLetters) * 2654435761u;
    return (mixed ^ (mixed >> 15)) % (kWalks * kDoorsPerWalk);
  }
};

// Hands out pieces of one block, which each wave reuses from its start.
struct Arena {
  using value_type = char;
  static constexpr size_t kBytes = 64 << 20;
  char* block;
  size_t used = 0;
  char* allocate(std::ptrdiff_t bytes) {
    char* piece = block + used;
    used += (bytes + 511) / 512 * 512;
    casebook::require(used <= kBytes, "The arena is too small.");
    return piece;
  }
  void deallocate(char*, size_t) {}
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  thrust::device_vector<unsigned> last_doors(kWalks), walk_ends(kWalks);
  thrust::sequence(last_doors.begin(), last_doors.end(), kDoorsPerWalk - 1, kDoorsPerWalk);
  unsigned* plan = casebook::pinned_array<unsigned>(kWalks);
  char* block = fixed ? casebook::device_array<char>(Arena::kBytes) : nullptr;

  for (unsigned wave = 0; wave < kWaves; ++wave) {
    const casebook::Step step;
    const auto sequence = [&](auto policy, unsigned* doors, unsigned* letters) {
      thrust::tabulate(policy, doors, doors + kLetters, ReadBarcode{wave});
      thrust::sequence(policy, letters, letters + kLetters);
      thrust::sort_by_key(policy, doors, doors + kLetters, letters);  // the fault
      thrust::upper_bound(policy, doors, doors + kLetters, last_doors.begin(), last_doors.end(), walk_ends.begin());
      casebook::check(cudaMemcpy(plan, walk_ends.data().get(), kWalks * sizeof(unsigned), cudaMemcpyDeviceToHost));
    };
    if (fixed) {
      Arena arena{block};
      auto* columns = reinterpret_cast<unsigned*>(arena.allocate(2 * kLetters * sizeof(unsigned)));
      sequence(thrust::cuda::par(arena), columns, columns + kLetters);
    } else {
      thrust::device_vector<unsigned> doors(kLetters), letters(kLetters);  // the fault
      sequence(thrust::cuda::par, doors.data().get(), letters.data().get());
    }  // the fault
    casebook::require(plan[kWalks - 1] == kLetters, "Some letters have no walk.");
  }
  return casebook::report(5);
}
