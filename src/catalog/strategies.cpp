#include "catalog/strategies.hpp"

#include <algorithm>
#include <array>

#include "base/named_rows.hpp"
#include "workload/loops/loop_rewrites.hpp"

namespace dispatchprobe::catalog {
namespace {

using enum StrategyId;
using namespace workload;

constexpr std::string_view independent_streams =
    "streams depend on each other only through their events, and kernels keep their speed side by side";
constexpr std::string_view pieces_ready = "all the pieces are ready when the first is copied";
constexpr std::string_view fixed_work =
    "addresses, shapes and the order of launches stay fixed, and the host code between launches need not run again";

constexpr auto table = std::to_array<Strategy>({
    {.id = rotate,
     .name = "rotate",
     .summary = "issue each kernel, its copy back and the next upload together",
     .advice = {.cuda = "upload ahead for every stream, then issue kernel, copy back, next upload."},
     .fixes = Fix::copy_queues,
     .rewrite = rewrite_rotate,
     .twin = {rewrite_rotate, Family::order, independent_streams}},
    {.id = breadth,
     .name = "breadth",
     .summary = "issue one step to every stream, then the next",
     .advice = {.cuda = "issue the first operation of every stream, then the second of every stream, and so on."},
     .fixes = Fix::copy_queues | Fix::connections,
     .rewrite = rewrite_breadth,
     .twin = {rewrite_breadth, Family::order, independent_streams}},
    {.id = copy_when_ready,
     .name = "copy-when-ready",
     .summary = "submit a copy only once its kernel has finished",
     .advice = {.cuda = "submit each copy only once its kernel has finished, which cudaEventQuery tells."},
     .fixes = Fix::copy_queues,
     .rewrite = rewrite_copy_when_ready,
     .twin = {rewrite_copy_when_ready, Family::order, independent_streams}},
    {.id = connections,
     .name = "connections",
     .summary = "give each stream a hardware channel of its own",
     .advice = {.cuda = "raise CUDA_DEVICE_MAX_CONNECTIONS (at most 32) to the number of streams, and leave "
                        "CUDA_DEVICE_MAX_COPY_CONNECTIONS no lower.",
                .hip = "raise GPU_MAX_HW_QUEUES, or use fewer streams."},
     .fixes = Fix::copy_queues | Fix::connections,
     .rewrite = rewrite_connections,
     .twin = {rewrite_connections, Family::order, independent_streams}},
    {.id = non_blocking,
     .name = "non-blocking",
     .summary = "use streams that the default stream does not order",
     .advice = {.cuda = "create the streams with cudaStreamNonBlocking, and give every call a stream of its own rather "
                        "than the default one.",
                .cupy = "create the streams with non_blocking=True, and issue all the work inside one of them.",
                .numba =
                    "pass a cuda.stream() to every launch and copy, or set NUMBA_CUDA_PER_THREAD_DEFAULT_STREAM=1."},
     .fixes = Fix::non_blocking,
     .rewrite = rewrite_non_blocking,
     .twin = {rewrite_non_blocking, Family::default_stream,
              "nothing relies on the default stream to order the others"}},
    {.id = spread,
     .name = "spread",
     .summary = "put independent work into separate streams",
     .advice = {.cuda = "if the pieces are independent, deal them out over several streams, each with its own buffers.",
                .pytorch = "if the pieces are independent, copy on a second torch.cuda.Stream with non_blocking=True, "
                           "and join with wait_stream.",
                .jax =
                    "batch the independent pieces with jax.vmap, or jit them together, so that XLA can overlap them.",
                .cupy = "if the pieces are independent, run them in several cupy.cuda.Stream(non_blocking=True), each "
                        "with its own arrays.",
                .numba = "if the pieces are independent, give each a cuda.stream(), in its copies and in kernel[grid, "
                         "block, stream]."},
     .fixes = Fix::spread,
     .rewrite = rewrite_spread,
     .twin = {deal_out_chunks, Family::order,
              "the pieces are independent and have buffers of their own, and kernels keep their speed side by side"}},
    {.id = pin,
     .name = "pin",
     .summary = "copy to and from pinned memory",
     .advice = {.cuda = "allocate the host buffers with cudaMallocHost, or pin them with cudaHostRegister, and copy "
                        "with cudaMemcpyAsync.",
                .hip = "allocate the host buffers with hipHostMalloc, or pin them with hipHostRegister, and copy with "
                       "hipMemcpyAsync.",
                .pytorch = "use pin_memory=True (on the DataLoader or the tensor), and copy with non_blocking=True. "
                           "Wait for a download before you read it.",
                .jax = "keep the data on the GPU, or call jax.device_put for the next input before you run this step.",
                .cupy =
                    "allocate the host arrays with cupyx.empty_pinned, and copy with set() and get(out=) on a stream.",
                .numba =
                    "allocate the host arrays with cuda.pinned_array, and pass stream= to to_device and copy_to_host."},
     .fixes = Fix::pin,
     .rewrite = rewrite_pin,
     .twin = {rewrite_pin, Family::memory,
              "the host data can lie in pinned memory from the start, and is left alone until its copy has ended"}},
    {.id = coalesce,
     .name = "coalesce",
     .summary = "pack many small copies into one",
     .advice = {.cuda = "pack the pieces into one buffer, and move it with one cudaMemcpyAsync.",
                .pytorch =
                    "join the tensors with torch.cat or torch.stack and copy once, or use torch._foreach_copy_."},
     .rewrite = rewrite_coalesce,
     .twin = {with_one_wait<rewrite_coalesce>, Family::small_copies, pieces_ready}},
    {.id = gather,
     .name = "gather",
     .summary = "move many small pieces with one kernel",
     .advice = {.cuda = "move all the pieces at once: with one cudaMemcpyAsync if they can lie side by side, else with "
                        "one kernel, which reads mapped host memory where they are on the host.",
                .pytorch = "keep the pieces in one tensor and copy it once. On the GPU, torch.stack and "
                           "torch._foreach_copy_ move many with one kernel.",
                .jax = "keep the pieces in one array, and move it once.",
                .cupy = "keep the pieces in one array, and move it once.",
                .numba = "keep the pieces in one array, and move it once with cuda.to_device. A NumPy array that is "
                         "passed to a kernel is copied both ways at every launch."},
     .fixes = Fix::gather,
     .rewrite = rewrite_gather,
     .twin = {with_one_wait<rewrite_gather>, Family::small_copies, pieces_ready}},
    {.id = batch_copy,
     .name = "batch-copy",
     .summary = "hand many copies to the driver in one call",
     .advice = {.cuda = "submit all the pieces with one cudaMemcpyBatchAsync."},
     .rewrite = rewrite_batch_copy,
     .twin = {with_one_wait<rewrite_batch_copy>, Family::small_copies, pieces_ready}},
    {.id = zero_copy,
     .name = "zero-copy",
     .summary = "let kernels use pinned host memory in place",
     .advice = {.cuda =
                    "skip the copy: let the kernel use mapped host memory (cudaHostAlloc with cudaHostAllocMapped).",
                .hip =
                    "skip the copy: let the kernel use mapped host memory (hipHostMalloc with hipHostMallocMapped)."},
     .rewrite = rewrite_zero_copy},
    {.id = chunk,
     .name = "chunk",
     .summary = "split bulk copies so that others can get in between",
     .advice = {.cuda = "cut the large copies into pieces of a few MiB, with a tiny kernel between them, so that the "
                        "engine can change streams."},
     .fixes = Fix::chunk,
     .rewrite = rewrite_chunk,
     .twin = {rewrite_chunk, Family::order, "the large copies can be made in pieces"}},
    {.id = graph,
     .name = "graph",
     .summary = "capture the work once and replay it",
     .advice =
         {.cuda = "capture the launches once (cudaStreamBeginCapture, cudaGraphInstantiate) and replay them with "
                  "cudaGraphLaunch.",
          .pytorch =
              "capture the step with torch.cuda.graph, or compile it with torch.compile(mode=\"reduce-overhead\").",
          .jax = "wrap the whole step in jax.jit, and put its loops in jax.lax.scan or jax.lax.fori_loop.",
          .cupy = "capture the step once with Stream.begin_capture and end_capture, and replay it with Graph.launch.",
          .numba = "Numba has no graphs of its own: launch on a cupy.cuda.Stream, through cuda.external_stream, and "
                   "capture that.",
          .compiled = "the model is compiled already: add mode=\"reduce-overhead\", which replays it as a graph. "
                      "fullgraph=True shows what breaks it up.",
          .triton =
              "capture the launches with torch.cuda.graph, after a warm-up that has compiled and tuned the kernels."},
     .fixes = as_graph,
     .rewrite = rewrite_graph,
     .twin = {captured_stretches, Family::launches, fixed_work, {.repetition = true}}},
    {.id = graph_update,
     .name = "graph-update",
     .summary = "change a graph's arguments instead of rebuilding it",
     .advice = {.cuda = "instantiate once, and set what changes with cudaGraphExecKernelNodeSetParams; "
                        "cudaGraphExecUpdate is the next best.",
                .pytorch = "capture once, and copy each step's inputs into the captured tensors."},
     .fixes = Fix::graph_update,
     .rewrite = rewrite_graph_update,
     .twin = {rewrite_graph_update, Family::rebuilds, "only the graph's arguments change, not its shape"}},
    {.id = plain_launches,
     .name = "plain-launches",
     .summary = "launch directly instead of rebuilding a graph",
     .advice = {.cuda = "launch the kernels directly: a graph that is used once costs more than it saves."},
     .rewrite = rewrite_plain_launches,
     .twin = {rewrite_plain_launches, Family::rebuilds, "the graph's work can be launched directly"}},
    {.id = graph_conditional,
     .name = "graph-conditional",
     .summary = "let the GPU decide loops and branches, in a graph",
     .advice = {.cuda =
                    "test the condition on the device, in a graph's WHILE node (cudaGraphConditionalHandleCreate)."},
     .rewrite = rewrite_graph_conditional},
    {.id = pdl,
     .name = "pdl",
     .summary = "let each kernel start while the one before it ends",
     .advice = {.cuda = "launch with cudaLaunchKernelEx and cudaLaunchAttributeProgrammaticStreamSerialization, and "
                        "call cudaGridDependencySynchronize before a kernel reads its inputs."},
     .fixes = Fix::pdl,
     .rewrite = rewrite_pdl,
     .twin = {rewrite_pdl,
              Family::launches,
              "each kernel can be changed to wait for the last before it reads its inputs",
              {.own_kernels = true}}},
    {.id = graph_pdl,
     .name = "graph-pdl",
     .summary = "replay a graph whose kernels start early",
     .advice = {.cuda = "capture launches that have cudaLaunchAttributeProgrammaticStreamSerialization set, and replay "
                        "them as a graph."},
     .fixes = as_graph | Fix::pdl,
     .rewrite = rewrite_graph_pdl,
     .twin = {stretches_started_early,
              Family::launches,
              "the work is fixed enough for a graph, and each kernel can be changed to wait for the last",
              {.repetition = true, .own_kernels = true}}},
    {.id = graph_manual,
     .name = "graph-manual",
     .summary = "build the graph node by node and replay it",
     .advice =
         {.cuda = "build the launches into a graph once (cudaGraphAddKernelNode) and replay it with cudaGraphLaunch."},
     .fixes = as_graph,
     .rewrite = rewrite_graph_manual,
     .twin = {built_stretches, Family::launches, fixed_work, {.repetition = true, .own_kernels = true}}},
    {.id = fuse,
     .name = "fuse",
     .summary = "run consecutive kernels as one",
     .advice = {.cuda = "merge consecutive short kernels into one.",
                .pytorch = "let torch.compile merge the short kernels.",
                .jax = "wrap the whole step in jax.jit, which merges the short kernels.",
                .cupy = "merge the short operations with cupy.fuse or one ElementwiseKernel.",
                .numba = "merge the short kernels into one, whose parts are @cuda.jit(device=True) functions, or move "
                         "the loop into the kernel.",
                .compiled = "compile more of the step as one function. fullgraph=True shows what breaks it up.",
                .triton = "merge the short kernels into one @triton.jit function."},
     .rewrite = rewrite_fuse},
    {.id = persistent,
     .name = "persistent",
     .summary = "loop over the steps in one kernel, with a barrier between",
     .advice = {.cuda = "launch one kernel that loops over the steps, with a grid-wide sync between them."},
     .rewrite = rewrite_persistent},
    {.id = tail_launch,
     .name = "tail-launch",
     .summary = "let each kernel launch the next from the device",
     .advice = {.cuda = "let each kernel launch the next from the device, into cudaStreamTailLaunch."},
     .rewrite = rewrite_tail_launch},
    {.id = flush,
     .name = "flush",
     .summary = "query the stream after launching, so a batching driver submits",
     .advice = {.cuda = "call cudaStreamQuery after a launch that must start at once; it sends the driver's batch.",
                .pytorch = "call torch.cuda.current_stream().query() after a launch that must start at once; it sends "
                           "the driver's batch."},
     .fixes = Fix::flush,
     .rewrite = rewrite_flush,
     .twin = {rewrite_flush, Family::launches, "a stream query can follow the launches"}},
    {.id = defer_sync,
     .name = "defer-sync",
     .summary = "issue the next work before waiting for the last",
     .advice = {.cuda = "queue the next work before you wait: copy results to pinned memory with cudaMemcpyAsync, and "
                        "read them a step later, behind an event.",
                .pytorch = "keep values on the GPU (no .item(), .cpu() or print in the loop), or copy them with "
                           "non_blocking=True to a pin_memory tensor and read it a step later.",
                .jax = "keep values on the GPU (no float(), np.asarray or print in the loop), and read them after it "
                       "or every few steps.",
                .cupy = "keep values on the GPU (no float(), .get() or print in the loop), and read them after it or "
                        "every few steps.",
                .numba = "keep values in device arrays (no copy_to_host or indexing in the loop), and read them after "
                         "it or every few steps."},
     .fixes = Fix::defer_sync,
     .rewrite = rewrite_defer_sync,
     .twin = {drop_host_waits, Family::waits,
              "the host does not need the values that it reads back before it issues the next work, and they go to "
              "pinned memory"}},
    {.id = pool,
     .name = "pool",
     .summary = "allocate from a stream-ordered pool",
     .advice = {.cuda =
                    "allocate once and reuse the memory, or take it from the stream's pool with cudaMallocAsync and "
                    "cudaFreeAsync.",
                .pytorch = "let the caching allocator keep its memory: no torch.cuda.empty_cache() in the loop, and "
                           "expandable_segments:True in PYTORCH_CUDA_ALLOC_CONF if sizes vary.",
                .cupy =
                    "keep CuPy's memory pool on, with no free_all_blocks() in the loop, and reuse arrays through out=.",
                .numba = "make the arrays once with cuda.device_array, and refill them with copy_to_device."},
     .fixes = Fix::pool,
     .rewrite = rewrite_pool,
     .twin = {rewrite_pool, Family::pool, "the memory is used only in streams that are ordered with its allocation"}},
    {.id = events,
     .name = "events",
     .summary = "wait on events instead of putting callbacks in streams",
     .advice = {.cuda = "record an event in place of the host function, and let a thread of your own wait for it with "
                        "cudaEventSynchronize."},
     .fixes = Fix::events,
     .rewrite = rewrite_events,
     .twin = {offload_callbacks, Family::callbacks, "no later work in the stream needs what the host function does"}},
    {.id = prefetch,
     .name = "prefetch",
     .summary = "prepare inputs ahead on other threads",
     .advice = {.cuda = "move that work to another thread, which prepares the next input while the GPU runs this one.",
                .pytorch = "do that work on another thread or in another process; if it loads data, use DataLoader "
                           "workers (num_workers, prefetch_factor)."},
     .fixes = Fix::prefetch,
     .rewrite = rewrite_prefetch,
     .twin = {offload_host_work, Family::host,
              "the host's work needs nothing from the GPU, and can run ahead on four other threads"}},
    {.id = device_launch,
     .name = "device-launch",
     .summary = "let the GPU launch work as it finds it",
     .advice = {.cuda = "let the kernel that finds more work launch it from the device."},
     .rewrite = rewrite_device_launch},
    {.id = work_queue,
     .name = "work-queue",
     .summary = "let resident blocks pull items from an atomic counter",
     .advice = {.cuda = "keep one grid resident, and let its blocks take items from an atomic counter."},
     .rewrite = rewrite_work_queue},
    {.id = resize,
     .name = "resize",
     .summary = "change the grid, block, shared memory or work a thread",
     .advice = {.cuda = "change the launch's grid or block size.",
                .triton = "change the block sizes and num_warps, or let triton.autotune choose them."},
     .rewrite = rewrite_resize},
    {.id = priority,
     .name = "priority",
     .summary = "let urgent work overtake a long kernel",
     .advice =
         {.cuda = "create the urgent stream with cudaStreamCreateWithPriority, and keep the blocks of the long kernel "
                  "short: urgent work gets in only as blocks end.",
          .pytorch =
              "run the urgent work in torch.cuda.Stream(priority=-1), and cut the long work into smaller kernels.",
          .cupy = "run the urgent work in cupy.cuda.Stream(priority=-1), and cut the long work into smaller kernels."},
     .rewrite = rewrite_priority},
    {.id = offload,
     .name = "offload",
     .summary = "take occasional work out of the loop",
     .advice = {.cuda =
                    "do that work less often, or hand it to another thread, with its data copied to pinned memory."},
     .fixes = Fix::offload},
    {.id = fixed_shapes,
     .name = "fixed-shapes",
     .summary = "keep sizes the same from step to step",
     .advice =
         {.cuda = "keep sizes fixed: pad to a few sizes, and keep counts on the GPU for the kernels to read.",
          .pytorch = "keep shapes fixed: pad to a few sizes, and use torch.where or one sort in place of masks, "
                     "nonzero and unique.",
          .jax = "keep shapes and static arguments fixed: pad inputs to a few sizes, and create each jitted "
                 "function once.",
          .cupy = "keep shapes fixed: pad to a few sizes, and use cupy.where, or multiply by a mask, in place of "
                  "indexing with it.",
          .numba = "keep the arguments' types the same, and define each kernel once, outside the loop.",
          .compiled = "pad to a few sizes, or mark those that change with torch._dynamo.mark_dynamic. "
                      "TORCH_LOGS=recompiles says what changed.",
          .triton =
              "pass sizes that change as plain arguments, not as tl.constexpr, and keep them out of autotune's key."}},
    {.id = warm_up,
     .name = "warm-up",
     .summary = "load all code before the timed work",
     .advice =
         {.cuda = "launch each kernel once before the timed work, or set CUDA_MODULE_LOADING=EAGER.",
          .hip = "launch each kernel once before the timed work.",
          .pytorch = "run a step of every shape before the timed work, and give the profiler's schedule a warmup step.",
          .jax = "call each jitted function once with every shape before the timed work.",
          .cupy = "call each kernel once before the timed work.",
          .numba = "call each kernel once before the timed work, and pass cache=True to cuda.jit."},
     .fixes = Fix::warm_up},
    {.id = mps,
     .name = "mps",
     .summary = "stop taking turns with other processes",
     .advice =
         {.cuda = "give the process a GPU of its own, do all the work in one process, or run the processes under MPS.",
          .hip = "give the process a GPU of its own, or do all the work in one process."},
     .fixes = Fix::own_gpu},
    {.id = overlap_communication,
     .name = "overlap-communication",
     .summary = "compute while collectives run",
     .advice = {.cuda =
                    "issue each collective in a stream of its own as soon as its input is ready, and wait for it with "
                    "cudaStreamWaitEvent only where its result is needed.",
                .pytorch = "pass async_op=True and call wait() only where the result is needed. With DDP, tune "
                           "bucket_cap_mb and use no_sync() while accumulating; with FSDP, set forward_prefetch.",
                .jax = "keep collectives in the same jitted function as the compute, and set "
                       "XLA_FLAGS=--xla_gpu_enable_latency_hiding_scheduler=true."},
     .fixes = Fix::overlap_communication},
    {.id = prefetch_managed,
     .name = "cudaMemPrefetchAsync",
     .summary = "move managed memory ahead of its use",
     .advice =
         {.cuda = "move each range to where it is needed before the kernel or the host touches it.",
          .cupy = "move each array with cupy.cuda.runtime.memPrefetchAsync before the kernel or the host touches it."},
     .fixes = Fix::prefetch_managed},
    {.id = release,
     .name = "release",
     .summary = "give back what each step allocates",
     .advice = {.cuda = "free what each step allocates, or allocate it once, before the loop.",
                .pytorch = "find the list, dict or cache that keeps tensors. Keep loss.item() or x.detach().cpu(): a "
                           "tensor that needs a gradient holds its whole graph.",
                .jax = "find the list, dict or cache that keeps arrays; jax.live_arrays() lists them.",
                .cupy = "find the list, dict or cache that keeps arrays, and keep x.get() in their place. If one array "
                        "grows, the pool keeps each of its old sizes: reserve its room once.",
                .numba = "find the list, dict or cache that keeps device arrays."}},
});
static_assert(std::ranges::is_sorted(table, {}, &Strategy::id) &&
              static_cast<std::size_t>(table.back().id) + 1 == table.size());

template <typename Predicate>
std::vector<Strategy> rows_where(Predicate holds) {
  std::vector<Strategy> rows;
  std::ranges::copy_if(table, std::back_inserter(rows), holds);
  return rows;
}

}  // namespace

std::span<const Strategy> all_strategies() { return table; }

const Strategy* find_strategy(std::string_view name) {
  const auto found = std::ranges::find(table, name, &Strategy::name);
  return found == table.end() ? nullptr : &*found;
}

std::span<const Strategy> run_strategies() {
  static const std::vector<Strategy> rows = rows_where([](const Strategy& row) { return row.rewrite != nullptr; });
  return rows;
}

const Strategy& run_strategy_named(std::string_view name) { return row_named(run_strategies(), name, "strategy"); }

std::span<const Strategy> twin_strategies() {
  static const std::vector<Strategy> rows = [] {
    std::vector<Strategy> usable = rows_where([](const Strategy& row) { return row.twin.rewrite != nullptr; });
    std::ranges::stable_sort(usable, {}, [](const Strategy& row) { return row.twin.family; });
    return usable;
  }();
  return rows;
}

std::string advice_for(const Strategy& strategy, const Dialect& dialect) {
  const Advice& advice = strategy.advice;
  const std::string_view framework = dialect.framework;
  for (const auto& [applies, words] : {std::pair(dialect.triton, advice.triton),
                                       {dialect.compiled, advice.compiled},
                                       {framework == "pytorch", advice.pytorch},
                                       {framework == "jax", advice.jax},
                                       {framework == "cupy", advice.cupy},
                                       {framework == "numba", advice.numba}}) {
    if (applies && !words.empty()) return std::string(words);
  }
  if (dialect.vendor == Vendor::nvidia) return std::string(advice.cuda);
  std::string text(advice.hip.empty() ? advice.cuda : advice.hip);
  for (std::size_t at = text.find("cuda"); at != std::string::npos; at = text.find("cuda", at))
    text.replace(at, 4, "hip");
  return text;
}

}  // namespace dispatchprobe::catalog
