// Kernels of 200 µs or more on an H100, each with one known limit.
// Usage: kernels ROUNDS NAME...   Each round launches the named kernels once.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

namespace {

constexpr int elements = 1 << 27;  // 512 MiB of floats, ten times the L2 cache

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int thread_count() { return gridDim.x * blockDim.x; }

template <typename Real>
__device__ Real churn(Real seed, int rounds) {
  Real a = seed, b = seed + 1, c = seed + 2, d = seed + 3;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    a = a * seed + b, b = b * seed + c, c = c * seed + d, d = d * seed + a;
  }
  return a + b + c + d;
}

// Every value is needed again in each round, so all of them stay live.
template <int count>
__device__ float keep_many(const float* in, int rounds) {
  float values[count] = {};
  for (int round = 0, at = thread_index(); round < rounds; ++round, at += thread_count()) {
    const float next = in[at % elements];
#pragma unroll
    for (int index = 0; index < count; ++index) values[index] = values[index] * next + index;
  }
  float product = 1;
#pragma unroll
  for (const float value : values) product *= value;
  return product;
}

}  // namespace

__global__ void streaming(const float4* in, float4* out) { out[thread_index()] = in[thread_index()]; }

__global__ void strided(const float* in, float* out) {
  out[thread_index()] = in[thread_index() * 8] + in[elements - 1 - thread_index() * 8];
}

__global__ void cached(const float4* in, float* out) {
  constexpr int fits_in_l2 = 1 << 19;
  float sum = 0;
  for (int round = 0; round < 128; ++round) sum += __ldcg(&in[(thread_index() + round * 8192) % fits_in_l2]).x;
  out[thread_index()] = sum;
}

__global__ void bank_conflicts(const float* in, float* out) {
  __shared__ volatile float tile[1024];
  for (int at = threadIdx.x; at < 1024; at += blockDim.x) tile[at] = in[at];
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < 128; ++round) sum += tile[(threadIdx.x * 32 + round) % 1024];
  out[thread_index()] = sum;
}

__global__ void single_precision(const float* in, float* out) { out[thread_index()] = churn(in[0], 1024); }

__global__ void double_precision(const float* in, float* out) { out[thread_index()] = churn<double>(in[0], 1024); }

__global__ void exponentials(const float* in, float* out) {
  float value = in[0];
  for (int round = 0; round < 1024; ++round) value = __expf(-value);
  out[thread_index()] = value;
}

__global__ void divergent(const float* in, float* out) {
  if (threadIdx.x % 8 == 0) out[thread_index()] = churn(in[0], 1024);
}

__global__ void much_shared_memory(const float* in, float* out) {
  for (int at = thread_index(); at < elements / 4; at += thread_count()) out[at] = in[at] + 1;
}

__global__ void many_registers(const float* in, float* out) { out[thread_index()] = keep_many<160>(in, 128); }

__global__ void __launch_bounds__(1024) spills(const float* in, float* out) {
  out[thread_index()] = keep_many<160>(in, 16);
}

__global__ void one_slow_warp(const float* in, float* out) {
  out[thread_index()] = churn(in[0], threadIdx.x < 32 ? 32768 : 8);
}

__global__ void few_slow_blocks(const float* in, float* out) {
  out[thread_index()] = churn(in[0], blockIdx.x % 100 == 0 ? 65536 : 8);
}

__global__ void few_blocks(const float* in, float* out) { out[thread_index()] = churn(in[0], 65536); }

int main(int argc, char** argv) {
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, elements * sizeof(float));
  cudaMalloc(&out, elements * sizeof(float));
  cudaMemset(in, 0, elements * sizeof(float));
  int sms = 0;
  int shared_bytes = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncSetAttribute(much_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  const auto* wide_in = reinterpret_cast<const float4*>(in);

  const std::map<std::string, std::function<void()>> launches{
      {"streaming", [&] { streaming<<<elements / 4 / 256, 256>>>(wide_in, reinterpret_cast<float4*>(out)); }},
      {"strided", [&] { strided<<<elements / 8 / 256, 256>>>(in, out); }},
      {"cached", [&] { cached<<<sms * 32, 256>>>(wide_in, out); }},
      {"bank_conflicts", [&] { bank_conflicts<<<sms * 32, 256>>>(in, out); }},
      {"single_precision", [&] { single_precision<<<sms * 64, 256>>>(in, out); }},
      {"double_precision", [&] { double_precision<<<sms * 64, 256>>>(in, out); }},
      {"exponentials", [&] { exponentials<<<sms * 64, 256>>>(in, out); }},
      {"divergent", [&] { divergent<<<sms * 64, 256>>>(in, out); }},
      {"much_shared_memory", [&] { much_shared_memory<<<sms * 8, 256, shared_bytes>>>(in, out); }},
      {"many_registers", [&] { many_registers<<<sms * 8, 256>>>(in, out); }},
      {"spills", [&] { spills<<<sms * 4, 1024>>>(in, out); }},
      {"one_slow_warp", [&] { one_slow_warp<<<sms * 8, 1024>>>(in, out); }},
      {"few_slow_blocks", [&] { few_slow_blocks<<<sms * 8, 256>>>(in, out); }},
      {"few_blocks", [&] { few_blocks<<<16, 256>>>(in, out); }},
  };
  for (int round = argc > 1 ? std::atoi(argv[1]) : 0; round > 0; --round) {
    for (int word = 2; word < argc; ++word) launches.at(argv[word])();
  }
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error == cudaSuccess ? 0 : 1;
}
