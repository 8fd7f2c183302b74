#include "analysis/rules/advice.hpp"

#include <algorithm>
#include <array>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

struct Advice {
  std::string_view strategy;
  std::string_view cuda;
  std::string_view pytorch = {};  // where it differs
  std::string_view hip = {};      // where more differs than the calls' prefix
};

constexpr auto usual_advice = std::to_array<Advice>({
    {"graph",
     "capture the launches once (cudaStreamBeginCapture, cudaGraphInstantiate) and replay them with cudaGraphLaunch.",
     "capture the step with torch.cuda.graph, or compile it with torch.compile(mode=\"reduce-overhead\")."},
    {"graph-manual",
     "build the launches into a graph once (cudaGraphAddKernelNode) and replay it with cudaGraphLaunch."},
    {"graph-pdl",
     "capture launches that have cudaLaunchAttributeProgrammaticStreamSerialization set, and replay them as a graph."},
    {"pdl",
     "launch with cudaLaunchKernelEx and cudaLaunchAttributeProgrammaticStreamSerialization, and call "
     "cudaGridDependencySynchronize before a kernel reads its inputs."},
    {"fuse", "merge consecutive short kernels into one.", "let torch.compile merge the short kernels."},
    {"persistent", "launch one kernel that loops over the steps, with a grid-wide sync between them."},
    {"tail-launch", "let each kernel launch the next from the device, into cudaStreamTailLaunch."},
    {"flush", "call cudaStreamQuery after a launch that must start at once; it sends the driver's batch.",
     "call torch.cuda.current_stream().query() after a launch that must start at once; it sends the driver's batch."},
    {"defer-sync",
     "queue the next work before you wait: copy results to pinned memory with cudaMemcpyAsync, and read them an "
     "iteration later, behind an event.",
     "keep values on the GPU (no .item(), .cpu() or print in the loop), or copy them with non_blocking=True to a "
     "pin_memory tensor and read it a step later."},
    {"graph-conditional",
     "test the condition on the device, in a graph's WHILE node (cudaGraphConditionalHandleCreate)."},
    {"device-launch", "let the kernel that finds more work launch it from the device."},
    {"work-queue", "keep one grid resident, and let its blocks take items from an atomic counter."},
    {
        "pool",
        "allocate once and reuse the memory, or take it from the stream's pool with cudaMallocAsync and cudaFreeAsync.",
        "let the caching allocator keep its memory: no torch.cuda.empty_cache() in the loop, and "
        "expandable_segments:True in PYTORCH_CUDA_ALLOC_CONF if sizes vary.",
    },
    {"prefetch", "move that work to another thread, which prepares the next input while the GPU runs this one.",
     "do that work on another thread or in another process; if it loads data, use DataLoader workers (num_workers, "
     "prefetch_factor)."},
    {"events",
     "record an event in place of the host function, and let a thread of your own wait for it with "
     "cudaEventSynchronize."},
    {"graph-update",
     "instantiate once, and set what changes with cudaGraphExecKernelNodeSetParams; cudaGraphExecUpdate is the next "
     "best.",
     "capture once, and copy each step's inputs into the captured tensors."},
    {"plain-launches", "launch the kernels directly: a graph that is used once costs more than it saves."},
    {"warm-up", "launch each kernel once before the timed work, or set CUDA_MODULE_LOADING=EAGER.",
     "run a step of every shape before the timed work, and give the profiler's schedule a warmup step.",
     "launch each kernel once before the timed work."},
    {"mps",
     "give the process a GPU of its own, do all the work in one process, or run the processes under MPS.",
     {},
     "give the process a GPU of its own, or do all the work in one process."},
    {"rotate", "upload ahead for every stream, then issue kernel, copy back, next upload."},
    {"breadth", "issue the first operation of every stream, then the second of every stream, and so on."},
    {"connections",
     "raise CUDA_DEVICE_MAX_CONNECTIONS (at most 32) to the number of streams, and leave "
     "CUDA_DEVICE_MAX_COPY_CONNECTIONS no lower.",
     {},
     "raise GPU_MAX_HW_QUEUES, or use fewer streams."},
    {"copy-when-ready", "submit each copy only once its kernel has finished, which cudaEventQuery tells."},
    {"zero-copy",
     "skip the copy: let the kernel use mapped host memory (cudaHostAlloc with cudaHostAllocMapped).",
     {},
     "skip the copy: let the kernel use mapped host memory (hipHostMalloc with hipHostMallocMapped)."},
    {"chunk",
     "cut the large copies into pieces of a few MiB, with a tiny kernel between them, so that the engine can change "
     "streams."},
    {"pin",
     "allocate the host buffers with cudaMallocHost, or pin them with cudaHostRegister, and copy with cudaMemcpyAsync.",
     "use pin_memory=True (on the DataLoader or the tensor), and copy with non_blocking=True.",
     "allocate the host buffers with hipHostMalloc, or pin them with hipHostRegister, and copy with hipMemcpyAsync."},
    {"coalesce", "pack the pieces into one buffer, and move it with one cudaMemcpyAsync.",
     "join the tensors with torch.cat or torch.stack and copy once, or use torch._foreach_copy_."},
    {"gather", "move all the pieces with one kernel, which reads mapped host memory where they are on the host."},
    {"batch-copy", "submit all the pieces with one cudaMemcpyBatchAsync."},
    {"cudaMemPrefetchAsync", "move each range to where it is needed before the kernel or the host touches it."},
    {"non-blocking",
     "create the streams with cudaStreamNonBlocking, and give every call a stream of its own rather than the default "
     "one."},
    {"spread", "if the pieces are independent, deal them out over several streams, each with its own buffers.",
     "if the pieces are independent, copy on a second torch.cuda.Stream with non_blocking=True, and join with "
     "wait_stream."},
    {"resize", "change the launch's grid or block size."},
});

std::string with_hip_prefixes(std::string_view advice) {
  std::string text(advice);
  for (std::size_t at = text.find("cuda"); at != std::string::npos; at = text.find("cuda", at))
    text.replace(at, 4, "hip");
  return text;
}

// Each iteration's kernels and shapes, folded into one number.
bool iterations_differ(const Graph& graph) {
  std::vector<std::uint64_t> sums(graph.window.iterations(), 0);
  if (sums.size() < 2) return false;
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (operation.kind != OperationKind::kernel || !graph.on_device(task)) continue;
    const std::uint64_t mixed = (std::uint64_t{operation.name} << 32U | operation.shape) * 0x9E3779B97F4A7C15U;
    sums[graph.window.iteration_at(task.start)] += mixed ^ (mixed >> 29U);
  }
  std::ranges::sort(sums);
  const auto commonest = std::ranges::count(sums, sums[sums.size() / 2]);
  return static_cast<std::size_t>(commonest) * 2 <= sums.size();
}

}  // namespace

std::uint64_t count_read_backs(const Graph& graph) {
  const auto downloads = [&](const Step& step) {
    return step.issues && graph.tasks[step.first_task].resource == Resource::download;
  };
  return static_cast<std::uint64_t>(std::ranges::count_if(graph.steps, [&](const Step& step) {
    if (step.wait != Wait::requested) return false;
    if (step.issues) return downloads(step);
    if (step.previous == no_index) return false;
    const Step& before = graph.steps[step.previous];
    return downloads(before) && before.wait != Wait::requested;
  }));
}

std::string advice_for(std::string_view strategy, const Trace& trace) {
  const auto advice = std::ranges::find(usual_advice, strategy, &Advice::strategy);
  if (advice == usual_advice.end()) return {};
  if (trace.provenance.framework == "pytorch" && !advice->pytorch.empty()) return std::string(advice->pytorch);
  if (trace.machine.vendor == Vendor::nvidia) return std::string(advice->cuda);
  return advice->hip.empty() ? with_hip_prefixes(advice->cuda) : std::string(advice->hip);
}

std::vector<std::string> obstacles_to_graphs(const Subject& subject) {
  std::vector<std::string> obstacles;
  if (iterations_differ(subject.graph)) {
    obstacles.push_back(fmt::format(
        "Kernels or their shapes change between iterations, and a graph fixes both: {}",
        subject.is_pytorch() ? "pad to fixed sizes; for decoding, use a static cache (cache_implementation=\"static\")."
                             : "pad to fixed sizes, or keep a graph for each."));
  }
  if (const std::uint64_t read_backs = count_read_backs(subject.graph);
      read_backs > 0 && read_backs + 1 >= subject.graph.window.iterations()) {
    obstacles.push_back(
        fmt::format("A value is read back {}, which cannot be captured: {}", how_often(subject.graph, read_backs),
                    subject.is_pytorch() ? "keep .item() and .cpu() outside the captured part; for decoding, use a "
                                           "static cache and compile the forward pass alone."
                                         : "end the graph before the wait."));
  }
  return obstacles;
}

}  // namespace dispatchprobe::analysis
