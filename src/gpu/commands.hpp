#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/kernels/arguments.hpp"

// A plan's steps with every handle and address worked out, so that a timed pass does little but call the driver.
namespace dispatchprobe::gpu::command {

// Read when the command is issued, since a transient buffer moves.
struct Place {
  const Allocation* buffer = nullptr;
  std::uint64_t offset = 0;

  CUdeviceptr address() const { return buffer->for_copies + offset; }
};

struct Launch {
  using Argument = std::variant<device::Work, device::Chain, device::Pieces, device::Arithmetic, device::Traversal,
                                device::ConditionUpdate>;

  CUfunction function = nullptr;
  std::uint32_t grid = 1;
  std::uint32_t block = 1;
  std::uint32_t shared_bytes = 0;
  bool early_start = false;
  bool cooperative = false;
  Argument argument;
  std::optional<std::uint32_t> changing_tag;                  // its seed follows the pass number
  std::vector<std::pair<device::Span*, Place>> moving_spans;  // in transient buffers

  // Brings the argument up to date, and returns its address.
  void* argument_for(std::uint32_t pass);
};

struct Transfer {
  CopyDirection direction = CopyDirection::unknown;
  Place from;
  Place to;
  std::uint64_t bytes = 0;
};

struct TileTransfer {
  std::shared_ptr<CUDA_MEMCPY3D> shape;  // apart, as it is larger than any other command
};

struct Batch {
  std::vector<CUdeviceptr> targets;
  std::vector<CUdeviceptr> sources;
  std::vector<std::size_t> sizes;
  unsigned flags = 0;
};

struct TileBatch {
  std::vector<CUDA_MEMCPY3D_BATCH_OP> tiles;
};

struct Fill {
  Place target;
  std::uint32_t value = 0;
  std::uint64_t bytes = 0;
  bool words = false;
};

struct Event {
  CUevent handle = nullptr;
  bool on_gpu = false;                    // otherwise it is only a signal between threads
  std::atomic<std::uint64_t> recorded{};  // passes in which it has been recorded
};

struct Record {
  Event* event = nullptr;
};

struct Wait {
  Event* event = nullptr;
};

struct HostWait {
  Event* event = nullptr;  // if null, it waits for the stream, or with none for the device
};

struct Query {};

struct HostTask {
  Nanos duration = 0;
  std::atomic<std::uint64_t>* journal = nullptr;  // null in a timed pass
  std::uint64_t seed = 0;
  std::vector<Bytes> reads;
  std::vector<Bytes> writes;
};

// A HostTask, as a function for the driver to call.
void CUDA_CB perform_task(void* task);

struct HostMoves {
  std::vector<std::pair<Bytes, std::byte*>> moves;
};

struct Acquire {
  Allocation* buffer = nullptr;
  std::uint64_t bytes = 0;
  bool pooled = false;
};

struct GiveBack {
  Allocation* buffer = nullptr;
  bool pooled = false;
};

struct Command;
using Commands = std::vector<Command>;

// The host decides it, unless it is inside a graph.
struct Branch {
  CUdeviceptr flag = 0;
  std::uint32_t mask = 0;
  bool loops = true;
  std::uint32_t check_every = 1;
  std::uint32_t* read_back = nullptr;  // pinned
  Commands body;
};

class GraphRunner;

struct Replay {
  std::shared_ptr<GraphRunner> graph;
};

struct Command {
  CUstream stream = nullptr;  // null: none. The legacy stream has a handle of its own.
  std::variant<Launch, Transfer, TileTransfer, Batch, TileBatch, Fill, Record, Wait, HostWait, Query, HostTask,
               HostMoves, Acquire, GiveBack, Stopwatch, Branch, Replay>
      action;
  Nanos pace = 0;             // as the step's
  bool may_block = false;     // so its pace does not cover it
  bool starts_clock = false;  // the next pace counts from its start
  Nanos quickest = 0;         // of its paced calls so far
};

struct Thread {
  Commands steps;
  Commands closing;  // a wait for each stream that the steps leave work in
};

}  // namespace dispatchprobe::gpu::command
