#pragma once

#include <cstdint>

// Each kernel takes one of these by value. Addresses are integers, and every field has the same size on all hosts.
namespace dispatchprobe::device {

// Written to a kernel's `status` address, in mapped host memory.
enum class Status : std::uint32_t { fine, launch_failed, timed_out };

struct Span {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t position = 0;  // of its first byte among all the reads, or all the writes
};

struct Work {
  std::uint64_t spans = 0;  // the reads, then the writes. In a timed pass, only those in host memory.
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  std::uint64_t input_bytes = 0;
  std::uint64_t duration_ns = 0;
  std::uint64_t seed = 0;
  std::uint64_t journal = 0;  // 0 in a timed pass
  std::uint64_t counter = 0;
  std::uint64_t guard = 0;
  std::uint32_t guard_mask = 0;
  std::uint32_t chains_early = 0;  // may have been started early, and lets the next kernel start early
};

struct Link {
  Work work;
  std::uint32_t grid = 0;
  std::uint32_t block = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t times = 1;
};

struct Chain {
  std::uint64_t links = 0;
  std::uint32_t count = 0;
  std::uint32_t current = 0;
  std::uint64_t status = 0;
  std::uint64_t repeat_flag = 0;
  std::uint32_t repeat_mask = 0;
  std::uint32_t turns_left = 0;
};

struct Piece {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint64_t bytes = 0;
};

struct Pieces {
  std::uint64_t pieces = 0;
  std::uint64_t count = 0;
};

// Both counts return to 0 when the kernel ends, ready for its next launch.
struct QueueCounters {
  std::uint32_t next_item = 0;
  std::uint32_t blocks_done = 0;
};

struct Arithmetic {
  std::uint64_t input = 0;
  std::uint64_t output = 0;
  std::uint64_t elements = 0;
  std::uint64_t counters = 0;
  std::uint64_t status = 0;
  std::uint32_t factor = 0;  // given at run time, so that the compiler cannot compose the rounds
  std::uint32_t addend = 0;
  std::uint32_t rounds = 0;
  std::uint32_t divergent = 0;
};

struct Traversal {
  std::uint64_t state = 0;  // an arithmetic::TreeState, with the queue behind it
  std::uint64_t total = 0;
  std::uint64_t status = 0;
  std::uint32_t capacity = 0;
  std::uint32_t roots = 0;
  std::uint32_t depth = 0;
};

struct ConditionUpdate {
  std::uint64_t handle = 0;
  std::uint64_t flag = 0;
  std::uint32_t mask = 0;
};

}  // namespace dispatchprobe::device
