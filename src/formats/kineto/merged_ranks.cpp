#include "formats/kineto/merged_ranks.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "formats/limits.hpp"

namespace dispatchprobe::formats {
namespace {

// Enough to tell whose launches a lane's work follows. The calls must reach as far as the work does.
constexpr std::size_t sampled_operations = 64;
constexpr std::size_t sampled_calls = 2048;

bool is_on_host(Category category) {
  return category == Category::call || category == Category::instant || category == Category::framework_operator ||
         category == Category::annotation || category == Category::python_function;
}

bool is_on_gpu(Category category) {
  return category == Category::kernel || category == Category::copy || category == Category::memset ||
         category == Category::sync;
}

std::uint64_t device_of(const KinetoEvent& event) { return event.device.value_or(event.pid.value_or(0)); }

void sample(std::map<std::uint64_t, Nanos>& starts, std::size_t most, const KinetoEvent& event) {
  if (starts.size() < most && event.correlation && event.start) starts.emplace(*event.correlation, *event.start);
}

}  // namespace

Index MergedRanks::host_of(const KinetoEvent& event) {
  const auto key = std::tuple(event.pid_label, event.pid.value_or(0), std::uint64_t{0});
  if (const auto known = host_places_.find(key); known != host_places_.end()) return known->second;
  if (hosts_.size() == limits::merged_processes) return latest_host_;
  hosts_.push_back({std::string(event.pid_label), event.pid.value_or(0)});
  return host_places_[Key(key)] = static_cast<Index>(hosts_.size() - 1);
}

MergedRanks::Lane* MergedRanks::lane_of(const KinetoEvent& event) {
  const auto key = std::tuple(event.pid_label, event.pid.value_or(0), device_of(event));
  if (const auto known = lanes_.find(key); known != lanes_.end()) return &known->second;
  if (lanes_.size() == limits::merged_processes) return nullptr;
  return &(lanes_[Key(key)] = {std::string(event.pid_label)});
}

void MergedRanks::survey(const KinetoEvent& event) {
  if (is_on_host(event.category) && event.pid) {
    const Index host = host_of(event);
    if (std::exchange(latest_host_, host) != host) ++changes_of_host_;
    if (event.category == Category::call) sample(hosts_[host].calls, sampled_calls, event);
  } else if (is_on_gpu(event.category) && event.category != Category::sync) {
    Lane* const lane = lane_of(event);
    if (lane == nullptr) return;
    ++lane->events_after[latest_host_];
    sample(lane->operations, sampled_operations, event);
  }
}

// The hosts with the lane's label, and of those the ones that could have launched the most of its work.
std::vector<Index> MergedRanks::candidates_for(const Lane& lane) const {
  const auto is_labelled_alike = [&](const Host& host) { return !host.calls.empty() && host.label == lane.label; };
  const bool by_label = std::ranges::any_of(hosts_, is_labelled_alike);
  std::vector<Index> best;
  std::ptrdiff_t most = 0;
  for (Index index = 0; index < hosts_.size(); ++index) {
    const Host& host = hosts_[index];
    if (host.calls.empty() || (by_label && !is_labelled_alike(host))) continue;
    const std::ptrdiff_t launched = std::ranges::count_if(lane.operations, [&](const auto& operation) {
      const auto call = host.calls.find(operation.first);
      return call != host.calls.end() && call->second <= operation.second;
    });
    if (launched > most) best.clear();
    if (launched >= most) best.push_back(index);
    most = std::max(most, launched);
  }
  return best;
}

// Files were joined end to end, and several of them call their GPU by the same number.
bool MergedRanks::is_shared(const Lane& lane) const {
  constexpr std::uint64_t strays = 2;  // a file's first kernel may precede its first call
  return changes_of_host_ < hosts_.size() &&
         std::ranges::count_if(lane.events_after, [](const auto& host) { return host.second > strays; }) > 1;
}

bool MergedRanks::settle() {
  if (std::ranges::count_if(hosts_, [](const Host& host) { return !host.calls.empty(); }) < 2) return false;
  std::vector<std::pair<Lane*, std::vector<Index>>> open;
  for (auto& [key, lane] : lanes_) {
    if (!is_shared(lane)) open.emplace_back(&lane, candidates_for(lane));
  }
  // The surest lanes choose first, and a host that has none yet is preferred.
  std::ranges::stable_sort(open, {}, [](const auto& entry) { return entry.second.size(); });
  std::set<Index> taken;
  for (auto& entry : open) {
    Lane& lane = *entry.first;
    lane.host = std::ranges::max(entry.second, {}, [&](Index host) {
      const auto events = lane.events_after.find(host);
      return std::pair(!taken.contains(host), events == lane.events_after.end() ? 0 : events->second);
    });
    taken.insert(*lane.host);
  }
  latest_host_ = 0;
  return true;
}

// Ranks on different machines, or that each see one GPU, use the same numbers for different GPUs.
int MergedRanks::device_for(Index host, int device) {
  if (const auto known = devices_.find({host, device}); known != devices_.end()) return known->second;
  std::set<int> used;
  for (const auto& entry : devices_) used.insert(entry.second);
  int free = device;
  while (used.contains(free)) ++free;
  return devices_[{host, device}] = free;
}

void MergedRanks::place(KinetoEvent& event) {
  if (is_on_host(event.category) && event.pid) latest_host_ = host_of(event);
  event.process = latest_host_;
  if (event.category == Category::instant && event.device.value_or(limits::devices) < limits::devices)
    event.device = device_for(latest_host_, static_cast<int>(*event.device));
  if (!is_on_gpu(event.category)) return;
  const Lane* const lane = lane_of(event);
  const Index host = lane != nullptr ? lane->host.value_or(latest_host_) : latest_host_;
  event.process = host;
  event.device = device_for(host, static_cast<int>(device_of(event) % limits::devices));
}

void MergedRanks::describe(Trace& trace) const {
  std::set<Index> with_work;
  for (const Operation& operation : trace.operations) with_work.insert(trace.streams[operation.stream].process);
  const bool mixed_up = std::ranges::any_of(trace.calls, [&](const Call& call) {
    return call.kind == CallKind::launch && !with_work.contains(trace.threads[call.thread].process);
  });
  if (mixed_up) {
    trace.warnings.emplace_back(
        "Several processes were merged into this file, and it does not show whose some of the GPU work is. Give the "
        "ranks' own files.");
  }
  for (Process& process : trace.processes) {
    const Host& host = hosts_.at(static_cast<std::size_t>(process.id));
    process = {static_cast<std::int64_t>(host.pid), printable(trimmed(host.label))};
  }
  std::vector<Gpu> gpus;
  for (const auto& [own, device] : devices_) {
    const auto listed = std::ranges::find(trace.machine.gpus, own.second, &Gpu::id);
    if (listed != trace.machine.gpus.end()) gpus.emplace_back(*listed).id = device;
  }
  std::ranges::sort(gpus, {}, &Gpu::id);
  trace.machine.gpus = std::move(gpus);
  trace.provenance.rank.reset();
}

}  // namespace dispatchprobe::formats
