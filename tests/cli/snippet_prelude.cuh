// The names that the guides' snippets take for granted. They are compiled, never linked or run.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

extern int count, passes, rounds, floats, grid, block, device, sm_count;
extern size_t bytes;
extern size_t* sizes;
extern void **targets, **sources;
extern float *data, *host, *pinned, *managed;
extern float **buffers, **inputs, **outputs;
extern int *counter, *converged;
extern cudaStream_t stream, streams[];
extern cudaEvent_t event, events[];
extern cudaGraphExec_t instantiated;
extern cudaGraphNode_t changing_node;

__device__ int global_index();
__device__ void advance(float* data, int item);
__device__ int blocks_needed(const float* data);
__global__ void step(float* data);
__global__ void step_at(float* data, int item);
__global__ void count_work(const float* data, int* blocks);

cudaGraph_t capture_pass(int pass);
void prepare(float* input);
void save(const float* values);
void save_on_another_thread(const float* values, cudaEvent_t ready);
void on_finished(void* buffer);
void serve_other_streams();
void wait_for_request();
