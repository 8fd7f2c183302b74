#include "workload/reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "model/checksum.hpp"
#include "workload/limits.hpp"
#include "workload/ordering.hpp"

namespace dispatchprobe::workload {
namespace {

template <typename Value>
Value load(Bytes bytes, std::size_t index = 0) {
  Value value;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <typename Value>
void store(Bytes bytes, std::size_t index, const Value& value) {
  std::memcpy(bytes.data() + index * sizeof value, &value, sizeof value);
}

std::vector<std::uint64_t> tree_roots(std::uint32_t roots) {
  std::vector<std::uint64_t> nodes(roots);
  for (std::uint32_t root = 0; root < roots; ++root) nodes[root] = arithmetic::root_node(root);
  return nodes;
}

std::vector<std::uint64_t> next_level(const std::vector<std::uint64_t>& level, std::uint32_t depth) {
  std::vector<std::uint64_t> children;
  for (const std::uint64_t node : level) {
    for (std::uint32_t child = 0; child < arithmetic::child_count(node, depth); ++child) {
      children.push_back(arithmetic::child_node(node, child));
    }
  }
  return children;
}

class Reading {
 public:
  explicit Reading(const Plan& plan) : plan_(plan) {
    for (const Buffer& buffer : plan.buffers) fill_initial(buffer, contents_.emplace_back(buffer.bytes));
  }

  std::uint64_t checksum() {
    const IssueOrder order = issue_order(plan_);
    std::uint64_t results = 0;
    for (pass_ = 0; pass_ < verified_passes; ++pass_) {
      turns_ = 0;
      for (const IssuedStep& issued : order.steps) perform_step(*issued.step);
      for (std::size_t buffer = 0; buffer < contents_.size(); ++buffer) {
        if (plan_.buffers[buffer].result) results += digest_result(plan_.buffers[buffer], contents_[buffer]);
      }
    }
    return results + journal_;
  }

 private:
  Bytes bytes_of(const Slice& slice) { return Bytes(contents_[slice.buffer]).subspan(slice.offset, slice.bytes); }

  std::vector<Bytes> bytes_of(const std::vector<Slice>& slices) {
    std::vector<Bytes> all;
    all.reserve(slices.size());
    for (const Slice& slice : slices) all.push_back(bytes_of(slice));
    return all;
  }

  bool holds(const Condition& condition) {
    return (load<std::uint32_t>(bytes_of(condition.flag)) & condition.mask) != 0;
  }

  // Validation bounds a loop by its memset, but other steps can write its flag as well.
  void count_turn() {
    if (++turns_ <= most_loop_turns) return;
    throw BadInput(
        fmt::format("a loop has not ended within the limit of {} turns a pass. Let only its memset and "
                    "counts-down change its flag.",
                    format_count(most_loop_turns)));
  }

  void perform_step(const Step& step) {
    std::visit([this](const auto& action) { this->perform(action); }, step.action);
  }

  void perform_steps(const Steps& steps) {
    for (const Step& step : steps) perform_step(step);
  }

  void perform_timed(const Kernel& kernel) {
    if (kernel.tag == 0 || (kernel.guard && !holds(*kernel.guard))) return;
    const std::uint64_t seed = work_seed(kernel.tag, kernel.argument_changes ? pass_ : 0);
    journal_ += perform_work(seed, bytes_of(kernel.reads), bytes_of(kernel.writes));
    if (!kernel.counts_down) return;
    const Bytes counter = bytes_of(*kernel.counts_down);
    store(counter, 0, std::max(load<std::uint32_t>(counter), 1U) - 1);
  }

  void perform_arithmetic(const Kernel& kernel) {
    const Bytes input = bytes_of(kernel.reads[0]);
    const Bytes output = bytes_of(kernel.writes[0]);
    const std::size_t elements = input.size() / sizeof(std::uint32_t);
    const auto items = static_cast<std::uint32_t>(elements / arithmetic::item_elements);
    const std::size_t costly =
        kernel.body == Body::uneven ? arithmetic::costly_items(items) * arithmetic::item_elements : 0;
    const auto cheap_map = arithmetic::after_rounds(kernel.rounds);
    const auto costly_map = arithmetic::after_rounds(std::uint64_t{kernel.rounds} * arithmetic::costly_item_factor);
    for (std::size_t element = 0; element < elements; ++element) {
      store(output, element, (element < costly ? costly_map : cheap_map)(load<std::uint32_t>(input, element)));
    }
  }

  // The queue's order differs from run to run on the GPU, so only its flag and the total are kept in the buffers.
  void perform_traversal(const Kernel& kernel) {
    std::vector<std::uint64_t>& level = levels_[{kernel.writes[0].buffer, kernel.writes[0].offset}];
    const Bytes total = bytes_of(kernel.writes[1]);
    if (kernel.body == Body::tree_seed) {
      level = tree_roots(kernel.roots);
      store(total, 0, std::uint64_t{0});
    } else {
      do {
        for (const std::uint64_t node : level) store(total, 0, load<std::uint64_t>(total) + node);
        level = next_level(level, kernel.rounds);
      } while (kernel.schedule != Schedule::fixed && !level.empty());
    }
    store(bytes_of(kernel.writes[0]), 0, static_cast<std::uint32_t>(level.size()));
  }

  void perform(const Kernel& kernel) {
    switch (kernel.body) {
      case Body::timed: return perform_timed(kernel);
      case Body::map:
      case Body::uneven: return perform_arithmetic(kernel);
      case Body::tree_seed:
      case Body::tree_level: return perform_traversal(kernel);
    }
  }

  void perform(const KernelChain& chain) {
    do {
      if (chain.repeat_while) count_turn();
      for (const Kernel& kernel : chain.kernels) perform(kernel);
    } while (chain.repeat_while && holds(*chain.repeat_while));
  }

  void perform(const Copy& copy) {
    for (const Copy& row : rows_of(copy)) std::ranges::copy(bytes_of(row.from), bytes_of(row.to).begin());
  }

  void perform(const CopyBatch& batch) {
    for (const Copy& copy : batch.copies) perform(copy);
  }

  void perform(const Memset& memset) {
    const Bytes target = bytes_of(memset.target);
    if (!memset.fills_words()) return std::fill(target.begin(), target.end(), static_cast<std::byte>(memset.value));
    for (std::size_t word = 0; word < target.size() / sizeof memset.value; ++word) store(target, word, memset.value);
  }

  void perform(const HostWork& work) {
    journal_ += perform_work(work_seed(work.tag, 0), bytes_of(work.reads), bytes_of(work.writes));
  }

  void perform(const Allocate& allocate) { std::ranges::fill(contents_[allocate.buffer], std::byte{0}); }

  void perform(const Graph& graph) { perform_steps(graph.body); }

  void perform(const Conditional& conditional) {
    while (holds(conditional.condition)) {
      if (conditional.loops) count_turn();
      for (std::uint32_t turn = 0; turn < conditional.check_every; ++turn) perform_steps(conditional.body);
      if (!conditional.loops) break;
    }
  }

  template <typename OrderingOnly>
  void perform(const OrderingOnly& /*action*/) {}

  const Plan& plan_;
  std::vector<std::vector<std::byte>> contents_;
  std::map<std::pair<Index, std::uint64_t>, std::vector<std::uint64_t>> levels_;
  std::uint64_t journal_ = 0;
  std::uint32_t pass_ = 0;
  std::uint64_t turns_ = 0;
};

}  // namespace

std::uint64_t expected_checksum(const Plan& plan) { return Reading(plan).checksum(); }

std::optional<std::uint64_t> count_tree_nodes(std::uint32_t roots, std::uint32_t depth, std::uint64_t most) {
  if (roots > most) return std::nullopt;
  std::uint64_t nodes = 0;
  for (auto level = tree_roots(roots); !level.empty(); level = next_level(level, depth)) {
    nodes += level.size();
    if (nodes > most) return std::nullopt;
  }
  return nodes;
}

}  // namespace dispatchprobe::workload
