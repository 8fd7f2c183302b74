// Prices raising a sea dike: for each crest height, simulates a century of storm tides several million times.
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>

#include "casebook.cuh"

constexpr int kCenturies = 1 << 23, kMonths = 1200, kDesigns = 64;

// The month in which the sea first tops the dike, or kMonths.
struct FirstOvertopping {
  float crest;

  __host__ __device__ int operator()(long long century) const {
    unsigned state = static_cast<unsigned>(century) * 2654435761u + 12345u;
    const float sea_rise = 3e-4f + 5e-7f * (state >> 22);
    int first = kMonths;
    for (int month = kMonths - 1; month >= 0; --month) {
      state = state * 1664525u + 1013904223u;
      const float chance = ((state >> 9) + 0.5f) * 0x1p-23f;
      const float tide = 1.8f + sea_rise * month - 0.22f * logf(-logf(chance));
      if (tide > crest - 1e-4f * month) first = month;
    }
    return first;
  }
};

struct Before {
  int month;
  __host__ __device__ bool operator()(int first) const { return first < month; }
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  thrust::device_vector<int> first_flood(kCenturies);
  float best_crest = 0.f, best_cost = 1e30f;
  for (int design = 0; design < kDesigns; ++design) {
    const casebook::Step step;
    const float crest = 4.f + 0.03f * design;
    thrust::tabulate(first_flood.begin(), first_flood.end(), FirstOvertopping{crest});
    const auto floods = thrust::count_if(first_flood.begin(), first_flood.end(), Before{kMonths});
    const float cost = 40.f * crest * crest + 9000.f * floods / kCenturies;
    if (cost < best_cost) {
      best_cost = cost;
      best_crest = crest;
    }
  }
  std::printf("build to %.2f m, at %.0f million\n", best_crest, best_cost);
  return casebook::report(3);
}
