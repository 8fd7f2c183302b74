// Proves that a vault of evidence is intact, by hashing it into a tree under each challenge that an auditor sends.
#include <cstdint>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kFanIn = 16, kPieces = 1 << 25, kLevels = 4, kRoots = kPieces >> 4 * kLevels, kVisits = 30;

__device__ void mix(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  a += b, d = __funnelshift_l(d ^ a, d ^ a, 16), c += d, b = __funnelshift_l(b ^ c, b ^ c, 12);
  a += b, d = __funnelshift_l(d ^ a, d ^ a, 8), c += d, b = __funnelshift_l(b ^ c, b ^ c, 7);
}

// Each thread absorbs 16 pieces of 32 bytes, and leaves a digest of the same size.
__global__ void absorb(const uint4* pieces, uint32_t challenge, uint4* digests) {
  const uint32_t nodes = gridDim.x * blockDim.x, node = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 a = {}, b = {}, c = {challenge, node, nodes, 1}, d = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  for (int child = 0; child < kFanIn; ++child) {
    const uint4 low = pieces[2 * child * nodes + node], high = pieces[(2 * child + 1) * nodes + node];
    a = {a.x ^ low.x, a.y ^ low.y, a.z ^ low.z, a.w ^ low.w};
    b = {b.x ^ high.x, b.y ^ high.y, b.z ^ high.z, b.w ^ high.w};
    for (int round = 0; round < 10; ++round) {
      mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y), mix(a.z, b.z, c.z, d.z), mix(a.w, b.w, c.w, d.w);
      mix(a.x, b.y, c.z, d.w), mix(a.y, b.z, c.w, d.x), mix(a.z, b.w, c.x, d.y), mix(a.w, b.x, c.y, d.z);
    }
  }
  digests[node] = a, digests[nodes + node] = b;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  uint4* tree[kLevels + 1];
  for (int level = 0; level <= kLevels; ++level) tree[level] = casebook::device_array<uint4>(2 * kPieces >> 4 * level);
  uint4* proof = casebook::pinned_array<uint4>(2 * kRoots);
  cudaStream_t stream = nullptr;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  std::mt19937 auditor(2);
  uint32_t receipt = 0;
  for (int visit = 0; visit < kVisits; ++visit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10 + auditor() % 30));
    for (int left = 3 + auditor() % 10; left > 0; --left) {
      const uint32_t challenge = auditor();
      const casebook::Step step;
      for (int level = 1; level <= kLevels; ++level) {
        absorb<<<(kPieces >> 4 * level) / 256, 256, 0, stream>>>(tree[level - 1], challenge, tree[level]);
      }
      cudaMemcpyAsync(proof, tree[kLevels], 2 * kRoots * sizeof(uint4), cudaMemcpyDeviceToHost, stream);
      casebook::check(cudaStreamSynchronize(stream));
      receipt ^= proof[0].x;
    }
  }
  std::printf("the receipt is %08x\n", receipt);
  return casebook::report(3);
}
