#include "gpu/launches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "gpu/issuer.hpp"
#include "gpu/whole_launch.hpp"

namespace dispatchprobe::gpu {
namespace {

// The delay must outlast the host's issuing of a consumer, yet a pass of thousands of steps must stay short.
Nanos verification_delay(const Plan& plan) {
  Nanos steps = 0;
  for (const Steps& thread : plan.threads) walk(thread, [&](const Step&) { ++steps; });
  for_each_action<KernelChain>(plan, [&](const KernelChain& chain) { steps += std::ssize(chain.kernels); });
  constexpr Nanos steps_of_a_loop = 500;  // its turns are not known here
  for_each_action<Conditional>(plan, [&](const Conditional& branch) { steps += branch.loops ? steps_of_a_loop : 0; });
  for_each_action<KernelChain>(plan,
                               [&](const KernelChain& chain) { steps += chain.repeat_while ? steps_of_a_loop : 0; });
  return std::clamp(16 * millisecond / std::max<Nanos>(steps, 1), 20 * microsecond, millisecond);
}

// A warp moves one piece. Short pieces spread a small transfer over many warps; a large one gets longer pieces, so
// that its table stays small.
template <typename Add>
void cut_into_pieces(std::uint64_t bytes, const Add& add) {
  const std::uint64_t piece_bytes = std::max(kibibyte, bytes / (4096 * kibibyte) * kibibyte);
  for (std::uint64_t offset = 0; offset < bytes; offset += piece_bytes)
    add(offset, std::min(piece_bytes, bytes - offset));
}

}  // namespace

LaunchMaker::LaunchMaker(Context& context, const Plan& plan, PassKind kind)
    : context_(context),
      plan_(plan),
      kind_(kind),
      device_tables_(context, Memory::device),
      pinned_tables_(context, Memory::pinned) {
  for (const Buffer& buffer : plan.buffers) buffers_.push_back(&context.buffer(buffer));
  for_each_kernel(plan, [&](const Kernel& kernel) { any_early_start_ |= kernel.early_start; });
  if (any_early_start_ && context.gpu().compute_major < 9) {
    throw Unsupported("programmatic dependent launch needs compute capability 9.0");
  }
  if (kind == PassKind::timed) return;
  delay_ = verification_delay(plan);
  journal_ = device_tables_.place_one(std::uint64_t{0});
}

CUdeviceptr LaunchMaker::kernel_address(const Slice& slice) const {
  return buffers_[slice.buffer]->for_kernels + slice.offset;
}

std::uint32_t* LaunchMaker::pinned_word() {
  return reinterpret_cast<std::uint32_t*>(pinned_tables_.place_one(std::uint32_t{0}).on_host());
}

CUdeviceptr LaunchMaker::status_address() {
  if (status_.for_kernels == 0) status_ = pinned_tables_.place_one(device::Status::fine);
  return status_.for_kernels;
}

device::Status LaunchMaker::status() const {
  return status_.for_kernels == 0 ? device::Status::fine
                                  : *reinterpret_cast<volatile device::Status*>(status_.on_host());
}

std::uint64_t LaunchMaker::read_journal() const {
  std::uint64_t journal = 0;
  context_.driver().cuMemcpyDtoH(&journal, journal_.for_copies, sizeof journal);
  return journal;
}

std::uint32_t LaunchMaker::resident_blocks(CUfunction function, const Kernel& kernel) {
  std::uint32_t& resident = resident_[{function, kernel.block, kernel.shared_bytes}];
  if (resident > 0) return resident;
  context_.allow_shared_memory(function, kernel.shared_bytes);
  int blocks_per_sm = 0;
  context_.driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, function,
                                                                static_cast<int>(kernel.block), kernel.shared_bytes);
  if (blocks_per_sm == 0) {
    int most_threads = 0;
    context_.driver().cuFuncGetAttribute(&most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    throw Unsupported(
        fmt::format("a block of {} threads with {} of shared memory does not fit on an SM; this kernel's "
                    "registers allow at most {} threads",
                    kernel.block, format_size(kernel.shared_bytes), most_threads));
  }
  return resident = blocks_per_sm * context_.gpu().sm_count.value_or(1);
}

command::Launch LaunchMaker::shaped(Module module, const char* name, const Kernel& kernel) {
  CUfunction function = context_.function(module, name);
  const std::uint32_t resident = resident_blocks(function, kernel);
  return {function, kernel.grid == fill_the_gpu ? resident : kernel.grid, kernel.block, kernel.shared_bytes};
}

void LaunchMaker::add_checked_spans(const Kernel& kernel, device::Work& work, command::Launch& launch) {
  std::vector<device::Span> spans;
  std::vector<std::pair<std::size_t, command::Place>> moving;
  const auto add_all = [&](const std::vector<Slice>& slices) {
    std::uint64_t position = 0;
    for (const Slice& slice : slices) {
      if (plan_.buffers[slice.buffer].transient)
        moving.push_back({spans.size(), {buffers_[slice.buffer], slice.offset}});
      spans.push_back({kernel_address(slice), slice.bytes, position});
      position += slice.bytes;
    }
    return position;
  };
  work.input_bytes = add_all(kernel.reads);
  add_all(kernel.writes);
  work.reads = static_cast<std::uint32_t>(kernel.reads.size());
  work.writes = static_cast<std::uint32_t>(kernel.writes.size());
  const Allocation table = pinned_tables_.place<device::Span>(spans);
  work.spans = table.for_kernels;
  for (const auto& [index, place] : moving) {
    launch.moving_spans.emplace_back(reinterpret_cast<device::Span*>(table.on_host()) + index, place);
  }
}

void LaunchMaker::add_host_spans(const Kernel& kernel, device::Work& work) {
  std::vector<device::Span> spans;
  const auto add_all = [&](const std::vector<Slice>& slices) {
    for (const Slice& slice : slices) {
      if (plan_.buffers[slice.buffer].memory == Memory::device) continue;
      cut_into_pieces(slice.bytes, [&](std::uint64_t offset, std::uint64_t bytes) {
        spans.push_back({kernel_address(slice) + offset, bytes});
      });
    }
    return static_cast<std::uint32_t>(spans.size());
  };
  work.reads = add_all(kernel.reads);
  work.writes = add_all(kernel.writes) - work.reads;
  work.spans = device_tables_.place<device::Span>(spans).for_kernels;
}

device::Work LaunchMaker::make_work(const Kernel& kernel, command::Launch& launch) {
  device::Work work{.chains_early = any_early_start_ ? 1U : 0U};
  if (kernel.counts_down) work.counter = kernel_address(*kernel.counts_down);
  if (kernel.guard) {
    work.guard = kernel_address(kernel.guard->flag);
    work.guard_mask = kernel.guard->mask;
  }
  if (kind_ == PassKind::timed) {
    work.duration_ns = kernel.duration;
    add_host_spans(kernel, work);
  } else if (kernel.tag != 0) {
    work.duration_ns = kind_ == PassKind::slow_kernels ? delay_ : 0;
    work.seed = work_seed(kernel.tag, 0);
    work.journal = journal_.for_kernels;
    add_checked_spans(kernel, work, launch);
  }
  return work;
}

command::Launch LaunchMaker::make_arithmetic(const Kernel& kernel) {
  device::Arithmetic job{.input = kernel_address(kernel.reads[0]),
                         .output = kernel_address(kernel.writes[0]),
                         .elements = kernel.reads[0].bytes / sizeof(std::uint32_t),
                         .factor = arithmetic::one_round.factor,
                         .addend = arithmetic::one_round.addend,
                         .rounds = kernel.rounds,
                         .divergent = kernel.divergent ? 1U : 0U};
  command::Launch launch;
  if (kernel.body == Body::map) {
    launch = shaped(Module::real, kernel.many_registers ? "map_many_registers" : "map_few_registers", kernel);
    const Gpu& gpu = context_.gpu();
    const std::uint32_t warp_threads = (kernel.block + 31) / 32 * 32;
    const double occupancy = static_cast<double>(resident_blocks(launch.function, kernel)) * warp_threads /
                             (gpu.sm_count.value_or(1) * gpu.max_threads_per_sm.value_or(1));
    lowest_occupancy_ = std::min(lowest_occupancy_.value_or(1), occupancy);
  } else if (kernel.schedule == Schedule::device_launch) {
    launch = shaped(Module::launching, "uneven_launching", kernel);
    job.status = status_address();
  } else if (kernel.schedule == Schedule::work_queue) {
    launch = shaped(Module::real, "uneven_queue", kernel);
    job.counters = device_tables_.place_one(device::QueueCounters{}).for_kernels;
  } else {
    launch = shaped(Module::real, "uneven_fixed", kernel);
  }
  launch.argument = job;
  return launch;
}

command::Launch LaunchMaker::make_traversal(const Kernel& kernel) {
  command::Launch launch = kernel.body == Body::tree_seed ? shaped(Module::real, "tree_seed", kernel)
                           : kernel.schedule == Schedule::device_launch
                               ? shaped(Module::launching, "tree_launching", kernel)
                           : kernel.schedule == Schedule::work_queue ? shaped(Module::real, "tree_queue", kernel)
                                                                     : shaped(Module::real, "tree_level", kernel);
  const std::uint64_t slots = (kernel.writes[0].bytes - sizeof(arithmetic::TreeState)) / sizeof(std::uint64_t);
  launch.argument = device::Traversal{kernel_address(kernel.writes[0]),
                                      kernel_address(kernel.writes[1]),
                                      status_address(),
                                      static_cast<std::uint32_t>(std::min<std::uint64_t>(slots, 1U << 30U)),
                                      kernel.roots,
                                      kernel.rounds};
  return launch;
}

Kernel LaunchMaker::by_block(Kernel kernel) {
  if (plan_.streams.size() > 1) kernel.shared_bytes = shared_bytes_for_registers(kernel, context_.gpu());
  const std::uint32_t resident = resident_blocks(context_.function(Module::timed, "timed_work"), kernel);
  return share_out_duration(std::move(kernel), resident, plan_.launch_floor);
}

command::Launch LaunchMaker::make(const Kernel& kernel) {
  if (kernel.body == Body::map || kernel.body == Body::uneven) return make_arithmetic(kernel);
  if (kernel.body != Body::timed) return make_traversal(kernel);
  if (kernel.whole_launch) return make(by_block(kernel));
  command::Launch launch = shaped(Module::timed, "timed_work", kernel);
  launch.early_start = kernel.early_start;
  launch.argument = make_work(kernel, launch);
  if (kernel.argument_changes) launch.changing_tag = kernel.tag;
  return launch;
}

// Every block of a timed kernel takes the same time, so fewer resident blocks would change how much work it is.
void LaunchMaker::require_same_waves(CUfunction joined, const Kernel& kernel) {
  const std::uint32_t resident = resident_blocks(joined, kernel);
  const bool fits = kernel.grid != fill_the_gpu && kernel.grid <= resident;
  if (fits || kernel.duration == 0 ||
      resident >= resident_blocks(context_.function(Module::timed, "timed_work"), kernel))
    return;
  throw Unsupported(fmt::format("its kernel needs more registers, so only {} blocks are resident at once", resident));
}

command::Launch LaunchMaker::make(const KernelChain& chain) {
  const Module module = chain.joining == Joining::tail_launch ? Module::launching : Module::timed;
  const char* name = chain.joining == Joining::tail_launch ? "tail_work"
                     : chain.joining == Joining::fused     ? "fused_work"
                                                           : "persistent_work";
  command::Launch launch = shaped(module, name, chain.kernels.front());
  if (chain.joining == Joining::persistent) {
    launch.cooperative = true;
    if (!context_.has(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH))
      throw Unsupported("this GPU or driver has no cooperative launch");
    const std::uint32_t resident = resident_blocks(launch.function, chain.kernels.front());
    if (launch.grid > resident) {
      throw Unsupported(fmt::format("a grid barrier needs all {} blocks resident, and {} fit", launch.grid, resident));
    }
  }
  std::vector<device::Link> links;
  for (const Kernel& kernel : chain.kernels) {
    require_same_waves(launch.function, kernel);
    const device::Link link{make_work(kernel, launch), shaped(module, name, kernel).grid, kernel.block,
                            kernel.shared_bytes};
    // Fetching a step's description takes longer than an empty step, and real fused code has none to fetch.
    const bool repeats = chain.joining != Joining::tail_launch && !links.empty() &&
                         std::memcmp(&links.back().work, &link.work, sizeof link.work) == 0;
    if (repeats) {
      ++links.back().times;
    } else {
      links.push_back(link);
    }
  }
  device::Chain argument{.links = device_tables_.place<device::Link>(links).for_kernels,
                         .count = static_cast<std::uint32_t>(links.size()),
                         .status = status_address(),
                         .turns_left = runaway_turns};
  if (chain.repeat_while) {
    argument.repeat_flag = kernel_address(chain.repeat_while->flag);
    argument.repeat_mask = chain.repeat_while->mask;
  }
  launch.argument = argument;
  return launch;
}

command::Launch LaunchMaker::make_mover(const std::vector<Copy>& copies) {
  std::vector<device::Piece> pieces;
  for (const Copy& copy : copies) {
    for (const Copy& row : rows_of(copy)) {
      cut_into_pieces(row.from.bytes, [&](std::uint64_t offset, std::uint64_t bytes) {
        pieces.push_back({kernel_address(row.from) + offset, kernel_address(row.to) + offset, bytes});
      });
    }
  }
  constexpr std::uint32_t block_warps = 8;
  command::Launch launch = shaped(Module::timed, "move_pieces", {.grid = fill_the_gpu, .block = block_warps * 32});
  launch.grid =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(launch.grid, (pieces.size() + block_warps - 1) / block_warps));
  launch.argument = device::Pieces{device_tables_.place<device::Piece>(pieces).for_kernels, pieces.size()};
  return launch;
}

command::Launch LaunchMaker::make_delay() {
  command::Launch launch = shaped(Module::timed, "timed_work", {});
  launch.argument = device::Work{.duration_ns = static_cast<std::uint64_t>(delay_)};
  return launch;
}

}  // namespace dispatchprobe::gpu
