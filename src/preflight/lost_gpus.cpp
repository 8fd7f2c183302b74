#include "preflight/lost_gpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "preflight/wording.hpp"

// A job may see only some of a node's GPUs, so a smaller count alone proves nothing.
namespace dispatchprobe::preflight {
namespace {

std::size_t gpus_in(const FiledResult* filed) { return filed->result.survey.machine.gpus.size(); }

struct NodeHistory {
  const FiledResult* newest;
  const FiledResult* fullest;
  std::string hardware;
};

}  // namespace

std::vector<FleetTrouble> find_lost_gpus(std::span<const FiledResult> results) {
  constexpr double agreeing = 0.75;  // of the other nodes; then whole nodes are being checked
  std::map<std::string_view, NodeHistory> nodes;
  for (const FiledResult& filed : results) {
    if (gpus_in(&filed) == 0) continue;  // it has failed for that
    NodeHistory& node = nodes.try_emplace(filed.result.node, NodeHistory{&filed, &filed, {}}).first->second;
    if (filed.result.time > node.newest->result.time) node.newest = &filed;
    if (gpus_in(&filed) > gpus_in(node.fullest)) node.fullest = &filed;
  }
  std::map<std::string, std::map<std::size_t, Nanos>> counts;  // of nodes, by hardware and their number of GPUs
  for (auto& [name, node] : nodes) {
    node.hardware = describe_hardware(node.fullest->result.survey, 0);
    ++counts[node.hardware][gpus_in(node.fullest)];
  }

  std::vector<FleetTrouble> troubles;
  for (const auto& [name, node] : nodes) {
    const auto& alike = counts[node.hardware];
    const auto [usual, holders] = *std::ranges::max_element(alike, {}, [](const auto& each) { return each.second; });
    Nanos others = -1;
    for (const auto& each : alike) others += each.second;
    const std::size_t now = gpus_in(node.newest);
    std::string against;
    // A job takes all of a node's GPUs, or at most half.
    if (now < gpus_in(node.fullest) && 2 * now > gpus_in(node.fullest)) {
      against = fmt::format("it had {} on {}", gpus_in(node.fullest), format_utc(node.fullest->result.time));
    } else if (gpus_in(node.fullest) < usual && holders > 1 && share_of(holders, others) >= agreeing) {
      against = fmt::format("{} like nodes have {}", holders, usual);
    }
    if (against.empty()) continue;
    troubles.push_back({Trouble::lost_gpu, std::string(name), node.newest->file,
                        fmt::format("It shows {}, and {}. Unless its job was given fewer, compare nvidia-smi -L with "
                                    "lspci, and look for Xid errors in dmesg.",
                                    counted(now, "GPU"), against)});
  }
  return troubles;
}

}  // namespace dispatchprobe::preflight
