// Drifts floating plastic through two ocean gyres, while a second stream brings each month's positions to the host.
#include "casebook.cuh"

constexpr int kSide = 2048, kPieces = kSide * kSide, kMonths = 120, kSubsteps = 2400, kSampled = 257;

__global__ void release(float2* pieces) {
  const int piece = blockIdx.x * blockDim.x + threadIdx.x;
  pieces[piece] = {0.1f + 0.3f * (piece % kSide) / kSide, 0.3f + 0.4f * (piece / kSide) / kSide};
}

__global__ void drift(const float2* before, float2* after, float meander) {
  constexpr float kPi = 3.14159265f, kStride = 2e-4f;
  const int piece = blockIdx.x * blockDim.x + threadIdx.x;
  float2 at = before[piece];
  for (int substep = 0; substep < kSubsteps; ++substep) {
    const float east = kPi * at.x * (meander * at.x + 1 - 2 * meander), north = kPi * at.y;
    at.y += kStride * __cosf(east) * __sinf(north) * (2 * meander * at.x + 1 - 2 * meander);
    at.x -= kStride * __sinf(east) * __cosf(north);
  }
  after[piece] = at;
}

double share_in_the_east(const float2* pieces) {
  int east = 0, seen = 0;
  for (int piece = 0; piece < kPieces; piece += kSampled, ++seen) east += pieces[piece].x > 1;
  return static_cast<double>(east) / seen;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float2 *pieces[2], *snapshots[2];
  cudaEvent_t drifted[2], saved[2];
  for (int slot = 0; slot < 2; ++slot) {
    pieces[slot] = casebook::device_array<float2>(kPieces);
    snapshots[slot] = casebook::pinned_array<float2>(kPieces);
    casebook::check(cudaEventCreateWithFlags(&drifted[slot], cudaEventDisableTiming));
    casebook::check(cudaEventCreateWithFlags(&saved[slot], cudaEventDisableTiming));
  }
  cudaStream_t model, output;
  casebook::check(cudaStreamCreateWithFlags(&model, cudaStreamNonBlocking));
  casebook::check(cudaStreamCreateWithFlags(&output, cudaStreamNonBlocking));
  release<<<kPieces / 256, 256, 0, model>>>(pieces[1]);

  double east = 0;
  for (int month = 0; month <= kMonths; ++month) {
    const int slot = month % 2;
    if (month == 2) casebook::start_clock();
    if (month < kMonths) {
      drift<<<kPieces / 256, 256, 0, model>>>(pieces[1 - slot], pieces[slot], 0.25f * sinf(0.5236f * month));
      cudaEventRecord(drifted[slot], model);
      cudaStreamWaitEvent(output, drifted[slot]);
      cudaMemcpyAsync(snapshots[slot], pieces[slot], kPieces * sizeof(float2), cudaMemcpyDeviceToHost, output);
      cudaEventRecord(saved[slot], output);
    }
    if (month > 0) {
      casebook::check(cudaEventSynchronize(saved[1 - slot]));
      east += share_in_the_east(snapshots[1 - slot]) / kMonths;
    }
  }
  std::printf("the eastern gyre held %.1f%% of the plastic on average\n", 100 * east);
  return casebook::report_mean(kMonths - 2);
}
