#include "tracing/heap_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/call_stack.hpp"
#include "platform/child_process.hpp"
#include "platform/system.hpp"
#include "record/tracer_frames.hpp"
#include "store/writer.hpp"

// The log is text, a record a line, with numbers in hexadecimal:
//   v 10400 3                             heaptrack's version, and the format's
//   x a /srv/model                        the executable, after the length of its path
//   m 1 x 55c220ee1000 0 7a8 1000 26d     a module, its base, and each segment's offset and size; "m 1 -" forgets all
//   t 55c220ee21a6 4                      a call: its address, and the number of its caller's line among these
//   + 3e8 5 55c253d25f50                  an allocation: its size, its call and its address
//   - 55c253d25f50                        a release
//   c 14                                  the milliseconds that have passed
namespace dispatchprobe::tracing {
namespace {

constexpr std::uint64_t known_log_format = 3;    // of heaptrack 1.3 and later
constexpr Index first_heap_stack = 0x1000'0000;  // apart from the ids of the process's other stacks
constexpr std::size_t most_heap_stacks = 8192;

class LogLine {
 public:
  explicit LogLine(std::string_view line) : rest_(line.substr(std::min<std::size_t>(line.size(), 2))) {}

  bool ended() const { return rest_.empty(); }
  std::uint64_t number() {
    std::uint64_t value = 0;
    const std::string_view word = take(rest_.find(' '));
    std::from_chars(word.data(), word.data() + word.size(), value, 16);
    return value;
  }
  std::string_view text() { return take(number()); }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(std::min(rest_.size(), taken.size() + 1));
    return taken;
  }

  std::string_view rest_;
};

class HeapLog {
 public:
  explicit HeapLog(const TracedProcess& process)
      : writer_(process.side_file(heap_extension)),
        process_(process.id),
        start_(process.heap_start + process.clock_offset.value_or(0)) {}

  void take(const std::string& text) {
    LogLine line(text);
    switch (text[0]) {
      case 'x': executable_ = line.text(); break;
      case 'm': take_module(line); break;
      case 't': take_call(line); break;
      case '+': take_allocation(line); break;
      case '-': release(line.number()); break;
      case 'c': take_time(line); break;
      default: break;
    }
  }

  void finish() {
    store_changes();
    writer_.end_part();
  }

 private:
  struct Module {
    std::string path;
    std::uint64_t base = 0;
    std::uint64_t end = 0;
    bool is_tracer = false;
  };
  struct LoggedCall {
    std::uint64_t address = 0;  // within its module
    Index module = no_index;
    Index caller = 0;
    bool by_tracer = false;
  };
  struct Block {
    std::int64_t bytes = 0;
    Index call = 0;
  };

  void take_module(LogLine& line) {
    const std::string_view path = line.text();
    if (path == "-") return loaded_.clear();
    Module module{path == "x" ? executable_ : std::string(path), line.number()};
    while (!line.ended()) {
      const std::uint64_t offset = line.number();
      module.end = std::max(module.end, module.base + offset + line.number());
    }
    module.is_tracer = record::is_tracer_module(module.path);
    loaded_[module.end] = static_cast<Index>(modules_.size());
    modules_.push_back(std::move(module));
  }

  void take_call(LogLine& line) {
    const std::uint64_t address = line.number();
    const std::uint64_t caller = line.number();
    LoggedCall call{.caller = caller < calls_.size() ? static_cast<Index>(caller) : 0};
    call.by_tracer = calls_[call.caller].by_tracer;
    if (const auto found = loaded_.upper_bound(address);
        found != loaded_.end() && modules_[found->second].base <= address) {
      call.module = found->second;
      call.address = address - modules_[call.module].base;
      call.by_tracer = call.by_tracer || modules_[call.module].is_tracer;
    }
    calls_.push_back(call);
  }

  void take_allocation(LogLine& line) {
    const auto bytes = static_cast<std::int64_t>(line.number());
    const std::uint64_t call = line.number();
    const std::uint64_t address = line.number();
    release(address);  // in case that was missed
    if (call >= calls_.size() || calls_[call].by_tracer) return;
    blocks_[address] = {bytes, static_cast<Index>(call)};
    changes_[static_cast<Index>(call)] += bytes;
  }

  void release(std::uint64_t address) {
    if (const auto block = blocks_.extract(address)) changes_[block.mapped().call] -= block.mapped().bytes;
  }

  // The moments lie further apart as the run goes on, so an hour has under 3,000.
  void take_time(LogLine& line) {
    constexpr Nanos moments_in_time_so_far = 300;
    constexpr std::uint64_t a_year = 366ULL * 24 * 3600 * 1000;
    elapsed_ = static_cast<Nanos>(std::min(line.number(), a_year)) * millisecond;
    if (elapsed_ - stored_at_ >= elapsed_ / moments_in_time_so_far) store_changes();
  }

  // Most stacks change by a few bytes at a time. Those wait until they add up.
  void store_changes() {
    constexpr std::int64_t least_change = 16 * kibibyte;
    stored_at_ = elapsed_;
    std::erase_if(changes_, [&](const auto& entry) {
      const auto& [call, bytes] = entry;
      if (std::abs(bytes) < least_change) return bytes == 0;
      writer_.add(AllocationRecord{.time = start_ + elapsed_,
                                   .bytes = bytes,
                                   .process = process_,
                                   .space = MemorySpace::host,
                                   .stack = stack_of(call)});
      return true;
    });
  }

  Index stack_of(Index innermost) {
    if (const auto known = stacks_.find(innermost); known != stacks_.end()) return known->second;
    if (stacks_.size() == most_heap_stacks) return no_index;
    StackRecord stack{process_, first_heap_stack + static_cast<Index>(stacks_.size())};
    for (Index at = innermost; at != 0 && stack.frames.size() < platform::deepest_stack; at = calls_[at].caller) {
      const LoggedCall& call = calls_[at];
      stack.frames.push_back(call.module == no_index
                                 ? FrameRecord{.function = "[generated code]"}
                                 : FrameRecord{.module = modules_[call.module].path, .address = call.address});
    }
    writer_.add(stack);
    return stacks_[innermost] = stack.id;
  }

  store::Writer writer_;
  std::int64_t process_;
  Nanos start_;
  Nanos elapsed_ = 0;
  Nanos stored_at_ = 0;
  std::string executable_;
  std::vector<Module> modules_;
  std::map<std::uint64_t, Index> loaded_;            // by end
  std::vector<LoggedCall> calls_{LoggedCall{}};      // the log counts them from 1
  std::unordered_map<std::uint64_t, Block> blocks_;  // by address
  std::unordered_map<Index, std::int64_t> changes_;  // by call, and not yet stored
  std::unordered_map<Index, Index> stacks_;          // by call
};

std::string read_heap_log(const TracedProcess& process) {
  std::ifstream file(process.heap_log);
  std::string text;
  std::getline(file, text);
  LogLine versions(text);
  versions.number();
  if (!text.starts_with('v')) return "it wrote nothing. Check that the disk has room.";
  if (versions.number() != known_log_format) return "its format is unknown. Use a heaptrack from 1.3 to 1.5.";
  try {
    HeapLog log(process);
    // A line with no end was still being written.
    while (std::getline(file, text) && !file.eof()) log.take(text);
    log.finish();
  } catch (const BadInput& error) {
    return error.what();
  }
  return {};
}

}  // namespace

std::filesystem::path find_heap_profiler() {
  constexpr const char* name = "libheaptrack_inject.so";
  std::error_code ignored;
  if (const std::string chosen = platform::environment_variable(heaptrack_variable).value_or(""); !chosen.empty()) {
    if (std::filesystem::is_regular_file(chosen, ignored)) return std::filesystem::absolute(chosen);
    throw BadInput(fmt::format("there is no file {}, which {} names. Set it to heaptrack's {}, or unset it.", chosen,
                               heaptrack_variable, name));
  }
  if (const auto script = platform::find_on_path("heaptrack")) {
    const auto prefix = std::filesystem::canonical(*script, ignored).parent_path().parent_path();
    for (const char* libraries : {"lib", "lib64"}) {
      const auto library = prefix / libraries / "heaptrack" / name;
      if (std::filesystem::is_regular_file(library, ignored)) return library;
    }
  }
  throw BadInput(fmt::format(
      "the host's heap is recorded by heaptrack, which runs on Linux and was not found. Install it with 'apt install "
      "heaptrack', or set {} to its {}. '--memory device' needs neither.",
      heaptrack_variable, name));
}

std::optional<std::string> store_heap_log(const TracedProcess& process) {
  if (process.heap_log.empty()) return std::nullopt;
  const std::string fault = read_heap_log(process);
  std::error_code ignored;
  std::filesystem::remove(process.heap_log, ignored);
  if (fault.empty()) return std::nullopt;
  return fmt::format("The heap of process {} could not be read from heaptrack: {}",
                     describe_process(process.id, process.name), fault);
}

}  // namespace dispatchprobe::tracing
