// Scrambles an archive piece by piece, with three pieces in flight so that copies hide behind the kernel.
#include "casebook.cuh"

constexpr int kLanes = 3, kWords = 4 << 20, kRounds = 2500, kPieces = 240, kWarmUp = 6;

__global__ void scramble(unsigned* words, unsigned key) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned a = key, b = i;
  for (int round = 0; round < kRounds; ++round) {
    a += b;
    b = __funnelshift_l(b, b, 13) ^ a;
  }
  words[i] ^= b;
}

struct Lane {
  unsigned* host = casebook::pinned_array<unsigned>(kWords);
  unsigned* device = casebook::device_array<unsigned>(kWords);
  cudaStream_t stream = nullptr;
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  Lane lanes[kLanes];
  for (Lane& lane : lanes) cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking);

  for (int piece = 0; piece < kPieces; ++piece) {
    if (piece == kWarmUp) casebook::start_clock();
    Lane& lane = lanes[piece % kLanes];
    cudaStreamSynchronize(lane.stream);
    lane.host[0] = piece;
    cudaMemcpyAsync(lane.device, lane.host, kWords * sizeof(unsigned), cudaMemcpyHostToDevice, lane.stream);
    scramble<<<kWords / 256, 256, 0, lane.stream>>>(lane.device, piece);
    cudaMemcpyAsync(lane.host, lane.device, kWords * sizeof(unsigned), cudaMemcpyDeviceToHost, lane.stream);
  }
  return casebook::report_mean(kPieces - kWarmUp);
}
