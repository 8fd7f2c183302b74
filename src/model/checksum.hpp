#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/plan.hpp"

// The host's half of verification. Each step digests what it reads, fills what it writes from that digest, and adds
// the digest to a journal. Dropped or misordered work so changes the journal, or the result buffers.
namespace dispatchprobe {

using Bytes = std::span<std::byte>;

// Verification runs this many passes from the initial contents, so that a stale argument shows too. The result buffers
// count after each: a copy that ran too early would find, in the second pass, just what the first had left.
inline constexpr std::uint32_t verified_passes = 2;

std::uint64_t work_seed(std::uint32_t tag, std::uint64_t argument);

// Reads and writes as a step does, and returns what it adds to the journal.
std::uint64_t perform_work(std::uint64_t seed, const std::vector<Bytes>& reads, const std::vector<Bytes>& writes);

void fill_initial(const Buffer& buffer, Bytes contents);

// What a result buffer adds to the checksum. Every byte counts.
std::uint64_t digest_result(const Buffer& buffer, Bytes contents);

}  // namespace dispatchprobe
