// Sets how many rooms each hotel of a chain may sell beyond its size, so that few nights end with a guest turned away.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "casebook.cuh"

constexpr int kHotels = 768, kNights = 24576, kRounds = 160;
constexpr float kTolerated = 0.02f;

struct Hotel {
  float rooms, show_rate, extra;
  int overfull;
};

// Each hotel's nights are dealt out to `shares` items.
struct SimulateNights {
  Hotel* hotels;
  int shares, round;

  __device__ void operator()(int item) const {
    const int index = item / shares;
    const Hotel hotel = hotels[index];
    const float sold = hotel.rooms + floorf(hotel.extra);
    int overfull = 0;
    for (int night = item % shares; night < kNights; night += shares) {
      unsigned bits = ((round * 1u * kHotels + index) * kNights + night) * 0x9e3779b9u;
      bits = (bits ^ bits >> 16) * 0x85ebca6bu;
      bits ^= bits >> 13;
      const float luck = sqrtf(-2 * logf(((bits >> 16) + 1) / 65536.f)) * cospif((bits & 0xffff) / 32768.f);
      overfull += sold * hotel.show_rate + luck * sqrtf(sold * hotel.show_rate * (1 - hotel.show_rate)) > hotel.rooms;
    }
    atomicAdd(&hotels[index].overfull, overfull);
  }
};

struct AdjustLimit {
  __device__ void operator()(Hotel& hotel) const {
    hotel.extra = fmaxf(0, hotel.extra + (hotel.overfull < kTolerated * kNights ? 0.25f : -0.25f));
    hotel.overfull = 0;
  }
};

int main(int argc, char** argv) {
  std::vector<Hotel> chain;
  for (int i = 0; i < kHotels; ++i) chain.push_back({80.f + i % 300, 0.88f + i % 9 * 0.01f, 0, 0});
  const int shares = casebook::begin(argc, argv) ? 256 : 1;  // the fault
  thrust::device_vector<Hotel> hotels(chain.begin(), chain.end());

  for (int round = 0; round < kRounds; ++round) {
    const casebook::Step step;
    const SimulateNights simulate{thrust::raw_pointer_cast(hotels.data()), shares, round};
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), kHotels * shares, simulate);  // the fault
    thrust::for_each(hotels.begin(), hotels.end(), AdjustLimit{});
    casebook::check(cudaStreamSynchronize(nullptr));
  }
  const Hotel flagship = hotels[299];
  std::printf("a hotel of %.0f rooms may sell %.0f more\n", flagship.rooms, flagship.extra);
  return casebook::report(3);
}
