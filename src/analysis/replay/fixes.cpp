#include "analysis/replay/fixes.hpp"

#include <algorithm>
#include <array>

namespace dispatchprobe::analysis {

std::optional<Fixes> fixes_of_strategy(std::string_view strategy) {
  struct Model {
    std::string_view strategy;
    Fixes fixes;
  };
  static constexpr auto models = std::to_array<Model>({
      {"graph", as_graph},
      {"graph-manual", as_graph},
      {"pdl", Fix::pdl},
      {"graph-pdl", as_graph | Fix::pdl},
      {"flush", Fix::flush},
      {"defer-sync", Fix::defer_sync},
      {"pool", Fix::pool},
      {"prefetch", Fix::prefetch},
      {"events", Fix::events},
      {"graph-update", Fix::graph_update},
      {"warm-up", Fix::warm_up},
      {"rotate", Fix::copy_queues},
      {"copy-when-ready", Fix::copy_queues},
      {"breadth", Fix::copy_queues | Fix::connections},
      {"connections", Fix::copy_queues | Fix::connections},
      {"pin", Fix::pin},
      {"gather", Fix::coalesce},
      {"non-blocking", Fix::non_blocking},
      {"spread", Fix::spread},
  });
  const auto found = std::ranges::find(models, strategy, &Model::strategy);
  return found == models.end() ? std::nullopt : std::optional(found->fixes);
}

}  // namespace dispatchprobe::analysis
