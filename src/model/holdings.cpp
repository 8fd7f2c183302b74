#include "model/holdings.hpp"

#include <algorithm>
#include <tuple>

namespace dispatchprobe {

std::vector<MemorySite> sites_holding(std::span<const Holding> holdings, std::size_t most) {
  const auto place = [](const Site& site) { return std::tie(site.function, site.file, site.line); };
  std::vector<MemorySite> sites;
  std::int64_t total = 0;
  for (const Holding& holding : holdings) {
    if (!holding.site) {
      total += std::max<std::int64_t>(holding.bytes, 0);
      continue;
    }
    const auto known =
        std::ranges::find_if(sites, [&](const MemorySite& one) { return place(one.site) == place(*holding.site); });
    (known != sites.end() ? *known : sites.emplace_back(MemorySite{*holding.site})).bytes += holding.bytes;
  }
  std::erase_if(sites, [](const MemorySite& one) { return one.bytes <= 0; });
  for (const MemorySite& one : sites) total += one.bytes;
  for (MemorySite& one : sites) one.site.share = share_of(one.bytes, total);
  std::ranges::stable_sort(sites, std::greater(), &MemorySite::bytes);
  sites.resize(std::min(sites.size(), most));
  return sites;
}

}  // namespace dispatchprobe
