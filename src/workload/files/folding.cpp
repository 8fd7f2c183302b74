#include "workload/files/folding.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::workload {
namespace {

constexpr int deepest_fold = 8;
constexpr std::size_t most_periods_tried = 64;  // at one place, which keeps the search near linear
constexpr std::size_t fewest_lines_saved = 3;   // a repeat takes two of its own

class Folder {
 public:
  explicit Folder(std::span<const std::uint32_t> kinds) : kinds_(kinds), next_alike_(kinds.size(), kinds.size()) {
    std::map<std::uint32_t, std::size_t> latest;
    for (std::size_t place = 0; place < kinds.size(); ++place) {
      const auto [entry, is_new] = latest.try_emplace(kinds[place], place);
      if (!is_new) next_alike_[entry->second] = place;
      entry->second = place;
    }
  }

  // `shifts` lead from this stretch to each of its turns.
  std::vector<Fold> fold(std::size_t first, std::size_t end, const std::vector<std::size_t>& shifts, int depth) const {
    std::vector<Fold> folds;
    while (first < end) {
      const auto [period, times] = depth < deepest_fold ? best_repeat(first, end) : Repeat{};
      Fold& next = folds.emplace_back(Fold{.times = times});
      std::vector<std::size_t> turns;
      for (const std::size_t shift : shifts) {
        for (std::size_t turn = 0; turn < times; ++turn) turns.push_back(shift + turn * period);
      }
      if (times > 1) {
        next.body = fold(first, first + period, turns, depth + 1);
      } else {
        for (const std::size_t shift : turns) next.items.push_back(first + shift);
      }
      first += period * times;
    }
    return folds;
  }

 private:
  struct Repeat {
    std::size_t period = 1;
    std::size_t times = 1;
  };

  // The one that covers the most from here, and of those the shortest.
  Repeat best_repeat(std::size_t first, std::size_t end) const {
    Repeat best;
    std::size_t again = next_alike_[first];
    for (std::size_t tried = 0; tried < most_periods_tried && 2 * (again - first) <= end - first; ++tried) {
      const std::size_t period = again - first;
      const auto rest = kinds_.subspan(again, end - again);
      const auto matching = std::ranges::mismatch(rest, kinds_.subspan(first)).in1 - rest.begin();
      const std::size_t times = 1 + static_cast<std::size_t>(matching) / period;
      if (period * (times - 1) >= fewest_lines_saved && period * times > best.period * best.times)
        best = {period, times};
      again = next_alike_[again];
    }
    return best;
  }

  std::span<const std::uint32_t> kinds_;
  std::vector<std::size_t> next_alike_;
};

}  // namespace

std::vector<Fold> fold_repeats(std::span<const std::uint32_t> kinds) {
  return Folder(kinds).fold(0, kinds.size(), {0}, 0);
}

}  // namespace dispatchprobe::workload
