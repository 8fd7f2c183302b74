#include "formats/kineto/xla_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <tuple>

#include "base/text.hpp"
#include "formats/kineto/records.hpp"

namespace dispatchprobe::formats {
namespace {

// `key` ends with its colon.
std::string_view xla_detail(std::string_view details, std::string_view key) {
  const std::size_t at = details.find(key);
  if (at == std::string_view::npos) return {};
  details.remove_prefix(at + key.size());
  return details.substr(0, details.find(' '));
}

KinetoEvent::Id xla_number(std::string_view details, std::string_view key) {
  return number_in<std::uint64_t>(xla_detail(details, key));
}

KinetoEvent::Dimensions xla_dimensions(std::string_view details, std::string_view key) {
  std::array<std::uint32_t, 3> sizes{};
  std::size_t count = 0;
  for (const std::string_view size : split_list(xla_detail(details, key))) {
    if (count < sizes.size()) sizes[count++] = number_in<std::uint32_t>(size).value_or(0);
  }
  return std::ranges::count(sizes, 0U) == 0 ? std::optional(sizes) : std::nullopt;
}

// "MemcpyH2D", as Kineto would name it.
std::string xla_copy_name(const KinetoEvent& event) {
  const std::string_view route = event.name.substr(std::string_view("Memcpy").size());
  const bool is_known = route.size() == 3 && route[1] == '2';
  return fmt::format("Memcpy {} ({} -> {})", is_known ? fmt::format("{}to{}", route[0], route[2]) : "",
                     capitalized(std::string(xla_detail(event.details, "kind_src:"))),
                     capitalized(std::string(xla_detail(event.details, "kind_dst:"))));
}

void add_xla_work(KinetoEvent event, TraceBuilder& builder) {
  std::string copy_name;
  if (event.name.starts_with("Memcpy")) {
    event.category = Category::copy;
    event.bytes = xla_number(event.details, "size:");
    copy_name = xla_copy_name(event);
    event.name = copy_name;
  } else if (event.name.starts_with("Memset")) {
    event.category = Category::memset;
    event.bytes = xla_number(event.details, "num_bytes:");
  } else {
    event.category = Category::kernel;
    event.grid = xla_dimensions(event.details, "grid:");
    event.block = xla_dimensions(event.details, "block:");
    event.registers = xla_number(event.details, "regs:");
    event.shared_bytes = xla_number(event.details, "static_shared:").value_or(0) +
                         xla_number(event.details, "dynamic_shared:").value_or(0);
  }
  add_records(event, builder);
}

// As "cuGraphLaunch (CudaGraph:2)", but not a kernel such as "cutlass_80_gemm".
bool is_driver_function(std::string_view name) {
  return name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
}

std::string_view xla_call_name(const KinetoEvent& event) {
  if (is_driver_function(event.name)) return event.name.substr(0, event.name.find(' '));
  if (event.name.starts_with("Memset")) return "cuMemsetAsync";
  if (!event.name.starts_with("Memcpy")) return "cuLaunchKernel";
  return xla_detail(event.details, "async:") == "0" ? "cuMemcpy" : "cuMemcpyAsync";
}

}  // namespace

void XlaEvents::name_process(std::uint64_t pid, std::string_view name) {
  constexpr std::string_view gpu = "/device:GPU:";
  if (name.find("/host:CPU") != std::string_view::npos) host_ = pid;
  if (const std::size_t at = name.find(gpu); at != std::string_view::npos)
    devices_[pid] = xla_number(name, gpu).value_or(0);
}

void XlaEvents::add(const KinetoEvent& event, TraceBuilder& builder) {
  if (event.pid == host_) return add_host_event(event, builder);
  const auto device = devices_.find(event.pid.value_or(0));
  // A device's other rows, such as "XLA Ops", sum up the work of its streams.
  if (device == devices_.end() || !event.correlation) return;
  KinetoEvent work = event;
  work.device = device->second;
  add_xla_work(work, builder);
}

void XlaEvents::add_host_event(KinetoEvent event, TraceBuilder& builder) {
  if (event.name.starts_with('$')) {
    has_python_calls_ = true;
  } else if (event.correlation || is_driver_function(event.name)) {
    event.category = Category::call;
    event.name = xla_call_name(event);
    add_records(event, builder);
  } else if (const std::optional<Nanos> end = end_of(event)) {
    const bool is_jax_call = event.name.starts_with("PjitFunction(");
    has_jax_calls_ = has_jax_calls_ || is_jax_call;
    const ThreadKey thread{0, static_cast<std::int64_t>(event.tid.value_or(0))};
    const RangeKind kind = event.step ? RangeKind::profiler_step : RangeKind::framework_operator;
    ranges_.push_back({{*event.start, *end, thread, builder.intern(event.name), kind}, is_jax_call});
  } else {
    ++builder.trace().skipped_records;
  }
}

// Nothing marks a range as the user's. But only those can lie around a jitted call, and only the runtime's inside one.
void XlaEvents::add_ranges(TraceBuilder& builder) {
  std::ranges::stable_sort(ranges_, {}, [](const HostRange& range) {
    return std::tuple(range.record.thread.id, range.record.start, -range.record.end);
  });
  std::vector<RangeRecord> kept;
  std::vector<std::size_t> open;  // places in `kept`
  std::optional<RangeRecord> jax_call;
  for (const auto& [record, is_jax_call] : ranges_) {
    const auto is_inside = [&record](const RangeRecord& outer) {
      return outer.thread.id == record.thread.id && record.start < outer.end;
    };
    if (jax_call && is_inside(*jax_call)) continue;
    while (!open.empty() && !is_inside(kept[open.back()])) open.pop_back();
    if (is_jax_call) {
      jax_call = record;
      for (const std::size_t place : open) {
        if (kept[place].kind != RangeKind::profiler_step) kept[place].kind = RangeKind::annotation;
      }
      open.clear();
    } else {
      open.push_back(kept.size());
    }
    kept.push_back(record);
  }
  for (const RangeRecord& record : kept) builder.add(record);
}

}  // namespace dispatchprobe::formats
