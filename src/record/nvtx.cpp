#include "record/nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "platform/threads.hpp"
#include "record/published.hpp"

namespace dispatchprobe::record {
namespace {

// Programs that never close their ranges, or register a new name for each, must not fill memory.
constexpr std::size_t deepest_nesting = 256;
constexpr std::size_t most_started_ranges = 4096;
constexpr std::size_t longest_range_name = 1024;
constexpr std::size_t most_registered_texts = 16384;

struct PushedRanges {
  std::vector<NvtxRange> kept;
  std::size_t depth = 0;
};

struct NvtxState {
  Published<NvtxListener> listener;
  std::atomic<std::uint64_t> last_serial = 0;
  std::mutex mutex;
  std::map<std::pair<std::int64_t, nvtxDomainHandle_t>, PushedRanges> pushed;  // by thread and domain
  std::map<std::uint64_t, NvtxRange> started;                                  // by serial
  std::set<std::string> registered;                                            // handles point at these
};

// Never destroyed: threads call NVTX while the process exits, and a forked child keeps its parent's handles.
NvtxState*& nvtx_state() {
  static NvtxState* state = [] {
    platform::after_fork_in_child([] { nvtx_state() = new NvtxState; });
    return new NvtxState;
  }();
  return state;
}

std::string text_of(const char* text) {
  return text == nullptr ? "" : std::string(std::string_view(text).substr(0, longest_range_name));
}

std::string text_of(const wchar_t* text) {
  // A path is the standard library's one conversion to UTF-8 that ignores the program's locale.
  using Unicode = std::conditional_t<sizeof(wchar_t) == 4, std::u32string, std::u16string>;
  const std::wstring_view wide = text != nullptr ? text : L"";
  try {
    const std::u8string narrow = std::filesystem::path(Unicode(wide.begin(), wide.end())).u8string();
    return text_of(reinterpret_cast<const char*>(narrow.c_str()));
  } catch (const std::filesystem::filesystem_error&) {
    return "";  // it is not Unicode
  }
}

std::string text_of(const nvtxEventAttributes_t* event) {
  if (event == nullptr) return "";
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII: return text_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return text_of(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return text_of(reinterpret_cast<const char*>(event->message.registered));
    default: return "";
  }
}

NvtxRange open_range(std::string name) {
  NvtxState& state = *nvtx_state();
  NvtxRange range{.thread = platform::thread_id(), .name = std::move(name), .serial = ++state.last_serial};
  state.listener.use([&](NvtxListener& listener) { range.start = listener.range_opens(range); });
  return range;
}

void close_range(std::optional<NvtxRange> range) {
  if (range) nvtx_state()->listener.use([&](NvtxListener& listener) { listener.range_closed(std::move(*range)); });
}

// These are called by the program, so running out of memory in one costs the range and no more.
template <typename Message>
int push_in_domain(nvtxDomainHandle_t domain, const Message* message) noexcept try {
  NvtxRange range = open_range(text_of(message));
  NvtxState& state = *nvtx_state();
  const std::lock_guard lock(state.mutex);
  PushedRanges& stack = state.pushed[{range.thread, domain}];
  if (stack.depth < deepest_nesting) stack.kept.push_back(std::move(range));
  return static_cast<int>(stack.depth++);
} catch (...) {
  return -1;
}

int pop_in_domain(nvtxDomainHandle_t domain) noexcept try {
  NvtxState& state = *nvtx_state();
  std::unique_lock lock(state.mutex);
  const auto entry = state.pushed.find({platform::thread_id(), domain});
  if (entry == state.pushed.end()) return -1;
  PushedRanges& stack = entry->second;
  const std::size_t level = --stack.depth;
  std::optional<NvtxRange> range;
  if (level < stack.kept.size()) {
    range = std::move(stack.kept.back());
    stack.kept.pop_back();
  }
  if (level == 0) state.pushed.erase(entry);
  lock.unlock();
  close_range(std::move(range));
  return static_cast<int>(level);
} catch (...) {
  return -1;
}

template <typename Message>
nvtxRangeId_t start_range(const Message* message) noexcept try {
  NvtxRange range = open_range(text_of(message));
  const std::uint64_t serial = range.serial;
  NvtxState& state = *nvtx_state();
  const std::lock_guard lock(state.mutex);
  if (state.started.size() == most_started_ranges) state.started.erase(state.started.begin());
  state.started.emplace(serial, std::move(range));
  return serial;
} catch (...) {
  return 0;
}

void end_range(nvtxRangeId_t serial) noexcept try {
  NvtxState& state = *nvtx_state();
  std::unique_lock lock(state.mutex);
  auto entry = state.started.extract(serial);
  lock.unlock();
  if (entry) close_range(std::move(entry.mapped()));
} catch (...) {
  return;
}

// The handle of a domain or a registered string is its text.
template <typename Handle, typename Character>
Handle register_text(const Character* text) noexcept try {
  NvtxState& state = *nvtx_state();
  const std::lock_guard lock(state.mutex);
  std::string name = text_of(text);
  if (state.registered.size() >= most_registered_texts && !state.registered.contains(name)) name = "(too many names)";
  return reinterpret_cast<Handle>(const_cast<char*>(state.registered.insert(std::move(name)).first->c_str()));
} catch (...) {
  return nullptr;
}

// One module of a library's NVTX functions. Those that we leave alone do nothing.
class NvtxModule {
 public:
  NvtxModule(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <typename Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

void listen_to_nvtx(NvtxListener* listener) {
  listener != nullptr ? nvtx_state()->listener.publish(listener) : nvtx_state()->listener.withdraw();
}

std::vector<NvtxRange> open_nvtx_ranges() {
  NvtxState& state = *nvtx_state();
  const std::lock_guard lock(state.mutex);
  std::vector<NvtxRange> ranges;
  for (const auto& [owner, stack] : state.pushed) ranges.insert(ranges.end(), stack.kept.begin(), stack.kept.end());
  for (const auto& [serial, range] : state.started) ranges.push_back(range);
  std::ranges::sort(ranges, {}, &NvtxRange::serial);
  return ranges;
}

int attach_to_nvtx(NvtxExportTables export_table) {
  using Domain = nvtxDomainHandle_t;
  using Event = nvtxEventAttributes_t;
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;

  const NvtxModule core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, +[](const char* name) { return push_in_domain(nullptr, name); });
  core.set(NVTX_CBID_CORE_RangePushW, +[](const wchar_t* name) { return push_in_domain(nullptr, name); });
  core.set(NVTX_CBID_CORE_RangePushEx, +[](const Event* event) { return push_in_domain(nullptr, event); });
  core.set(NVTX_CBID_CORE_RangePop, +[] { return pop_in_domain(nullptr); });
  core.set(NVTX_CBID_CORE_RangeStartA, start_range<char>);
  core.set(NVTX_CBID_CORE_RangeStartW, start_range<wchar_t>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start_range<Event>);
  core.set(NVTX_CBID_CORE_RangeEnd, end_range);

  const NvtxModule domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in_domain<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, +[](Domain, const Event* event) { return start_range(event); });
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, +[](Domain, nvtxRangeId_t serial) { end_range(serial); });
  domains.set(NVTX_CBID_CORE2_DomainCreateA, register_text<Domain, char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, register_text<Domain, wchar_t>);
  domains.set(
      NVTX_CBID_CORE2_DomainRegisterStringA,
      +[](Domain, const char* text) { return register_text<nvtxStringHandle_t>(text); });
  domains.set(
      NVTX_CBID_CORE2_DomainRegisterStringW,
      +[](Domain, const wchar_t* text) { return register_text<nvtxStringHandle_t>(text); });
  return 1;
}

int attach_to_nvtx_extension(const NvtxExtension& extension) {
  constexpr std::uint16_t payload_module = 2;
  enum PayloadSlot : std::size_t { push = 3, pop, start, end };
  if (extension.module != payload_module || extension.segment_count == 0 || extension.segments->slot_count <= end)
    return 1;
  const auto set = [&](PayloadSlot slot, auto* function) {
    extension.segments->slots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  // A payload's layout is the library's own, so a range that has nothing else is named after its domain.
  using Domain = nvtxDomainHandle_t;
  using Payloads = const void*;
  set(
      push,
      +[](Domain domain, Payloads, std::size_t) { return push_in_domain(domain, reinterpret_cast<char*>(domain)); });
  set(pop, +[](Domain domain, Payloads, std::size_t) { return pop_in_domain(domain); });
  set(start, +[](Domain domain, Payloads, std::size_t) { return start_range(reinterpret_cast<char*>(domain)); });
  set(end, +[](Domain, nvtxRangeId_t serial, Payloads, std::size_t) { end_range(serial); });
  return 1;
}

void attach_to_own_nvtx() {
#ifdef _WIN32
  // Here NVTX has no hook for a tool that is linked into the program, so its table is filled once it has started.
  nvtxInitialize(nullptr);
  attach_to_nvtx(NVTX_VERSIONED_IDENTIFIER(nvtxGetExportTable));
#else
  InitializeInjectionNvtx2_fnptr = attach_to_nvtx;
#endif
}

}  // namespace dispatchprobe::record
