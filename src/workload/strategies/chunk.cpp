#include <algorithm>
#include <map>

#include "workload/ordering.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// Takes 80 to 320 µs on PCIe 3 to 5: long beside the kernel that follows it, short beside a bulk copy.
constexpr std::uint64_t chunk_bytes = 4 * mebibyte;

bool is_bulk(const Copy& copy) { return !copy.tile && copy.from.bytes >= 2 * chunk_bytes; }

void add_chunks(Steps& steps, Index stream, const Copy& copy) {
  for (std::uint64_t done = 0; done < copy.from.bytes; done += chunk_bytes) {
    const std::uint64_t bytes = std::min(chunk_bytes, copy.from.bytes - done);
    steps.push_back({stream, Copy{{copy.from.buffer, copy.from.offset + done, bytes},
                                  {copy.to.buffer, copy.to.offset + done, bytes}}});
    steps.push_back({stream, Kernel{}});
  }
}

}  // namespace

// A copy engine stays with a stream for as long as that stream has a copy ready. The empty kernel between two chunks
// is what makes it look elsewhere.
Rewrites rewrite_chunk(const Plan& plan) {
  std::map<CopyDirection, std::set<Index>> with_small_copies;
  for (const Steps& steps : plan.threads) {
    for (const Step& step : steps) {
      const auto* copy = step.as<Copy>();
      if (copy != nullptr && !is_bulk(*copy))
        with_small_copies[direction_of(plan, *copy)].insert(real_stream(plan, step.stream));
    }
  }
  Plan rewritten = plan;
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    Steps chunked;
    for (const Step& step : steps) {
      const auto* copy = step.as<Copy>();
      const auto is_other = [&](Index stream) { return stream != real_stream(plan, step.stream); };
      if (copy != nullptr && is_bulk(*copy) &&
          std::ranges::any_of(with_small_copies[direction_of(plan, *copy)], is_other)) {
        add_chunks(chunked, step.stream, *copy);
        changed = true;
      } else {
        chunked.push_back(step);
      }
    }
    steps = std::move(chunked);
  }
  return if_changed(changed, std::move(rewritten),
                    "no bulk copy shares its direction with another stream's smaller one");
}

}  // namespace dispatchprobe::workload
