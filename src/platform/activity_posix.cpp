#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "platform/activity.hpp"

namespace dispatchprobe::platform {
namespace {

constexpr int most_kept_descriptors = 256;  // the usual limit is 1,024, and the recording needs some

// Fields of a stat file, as proc(5) numbers them. Each user time is followed by its system time.
enum class StatField : std::uint8_t { state = 3, parent = 4, user_time = 14, children_user_time = 16, start = 22 };

std::string text_of_descriptor(int descriptor) {
  std::array<char, 512> text{};
  const ssize_t size = pread(descriptor, text.data(), text.size(), 0);
  return {text.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::string text_of_path(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  std::string text = text_of_descriptor(descriptor);
  close(descriptor);
  return text;
}

// The text from that field on, or none. The second field is a name in brackets, and may hold anything.
const char* from_field(const std::string& stat, StatField wanted) {
  std::size_t at = stat.rfind(')');
  for (int field = 2; field < static_cast<int>(wanted) && at != std::string::npos; ++field) at = stat.find(' ', at + 1);
  return at == std::string::npos ? "" : &stat[at + 1];
}

Nanos user_and_system_time(const std::string& stat, StatField user_field) {
  char* rest = nullptr;
  const Nanos user = std::strtoll(from_field(stat, user_field), &rest, 10);
  return (user + std::strtoll(rest, nullptr, 10)) * (second / sysconf(_SC_CLK_TCK));
}

std::vector<std::int64_t> numbered_entries(const std::string& path) {
  std::vector<std::int64_t> numbers;
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return numbers;
  while (const dirent* entry = readdir(folder)) {
    if (const std::int64_t number = std::strtoll(entry->d_name, nullptr, 10); number > 0) numbers.push_back(number);
  }
  closedir(folder);
  return numbers;
}

std::optional<Nanos> time_on_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * second + time.tv_nsec;
}

}  // namespace

ThreadActivity::File::File(std::string file_path)
    : path(std::move(file_path)), descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor < 0) path.clear();
  if (descriptor >= most_kept_descriptors) close(std::exchange(descriptor, -1));
}

ThreadActivity::File::~File() {
  if (descriptor >= 0) close(descriptor);
}

std::string ThreadActivity::File::text() const {
  if (path.empty()) return {};
  return descriptor >= 0 ? text_of_descriptor(descriptor) : text_of_path(path);
}

ThreadActivity::ThreadActivity(std::int64_t process, std::int64_t thread)
    : stat_(fmt::format("/proc/{}/task/{}/stat", process, thread)),
      schedstat_(fmt::format("/proc/{}/task/{}/schedstat", process, thread)) {}

std::optional<bool> ThreadActivity::is_asleep() const {
  const std::string stat = stat_.text();
  const char state = *from_field(stat, StatField::state);
  if (state == '\0' || state == 'Z' || state == 'X') return std::nullopt;
  return state != 'R';
}

std::optional<ThreadTimes> ThreadActivity::times() const {
  std::string text = schedstat_.text();
  char* rest = text.data();
  const auto next = [&] { return std::strtoll(rest, &rest, 10); };
  const ThreadTimes times{next(), next(), next()};
  return times.turns > 0 ? std::optional(times) : std::nullopt;  // a kernel that does not count them gives zeros
}

Nanos ThreadActivity::cpu_time() const {
  const auto exact = times();
  return exact ? exact->ran : user_and_system_time(stat_.text(), StatField::user_time);
}

Nanos ThreadActivity::cpu_time_of_ended_children() const {
  return user_and_system_time(stat_.text(), StatField::children_user_time);
}

void update_parents(std::map<std::int64_t, std::int64_t>& parents) {
  std::map<std::int64_t, std::int64_t> living;
  for (const std::int64_t process : process_ids()) {
    if (living.insert(parents.extract(process)).inserted) continue;
    const std::string stat = text_of_path(fmt::format("/proc/{0}/task/{0}/stat", process));
    living[process] = std::strtoll(from_field(stat, StatField::parent), nullptr, 10);
  }
  parents = std::move(living);
}

std::optional<ProcessIdentity> identity_of_process(std::int64_t process) {
  const std::string stat = text_of_path(fmt::format("/proc/{0}/task/{0}/stat", process));
  const char state = *from_field(stat, StatField::state);
  // The first thread may end before the others, and then shows as a zombie.
  if (state == '\0' || state == 'X' || (state == 'Z' && thread_ids(process).size() <= 1)) return std::nullopt;
  const std::size_t name = stat.find('(') + 1;
  return ProcessIdentity{std::strtoll(from_field(stat, StatField::start), nullptr, 10),
                         stat.substr(name, stat.rfind(')') - name)};
}

CudaUse cuda_use_of(std::int64_t process) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  CudaUse use = maps ? CudaUse::none : CudaUse::unknown;
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with("/dev/nvidia-uvm")) return CudaUse::context;
    if (line.find("/libcuda.so") != std::string::npos) use = CudaUse::driver_loaded;
  }
  return use;
}

bool has_own_pids() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored) != "pid:[4026531836]";  // PROC_PID_INIT_INO
}

std::vector<std::int64_t> process_ids() { return numbered_entries("/proc"); }

std::vector<std::int64_t> thread_ids(std::int64_t process) {
  return numbered_entries(fmt::format("/proc/{}/task", process));
}

std::map<std::int64_t, std::string> thread_names(std::int64_t process) {
  std::map<std::int64_t, std::string> names;
  for (const std::int64_t thread : thread_ids(process)) {
    const std::string line = text_of_path(fmt::format("/proc/{}/task/{}/comm", process, thread));
    names[thread] = line.substr(0, line.find('\n'));
  }
  return names;
}

std::optional<Nanos> process_cpu_time(std::int64_t process) {
  clockid_t clock = 0;
  if (clock_getcpuclockid(static_cast<pid_t>(process), &clock) != 0) return std::nullopt;
  return time_on_clock(clock);
}

Nanos own_thread_cpu_time() { return time_on_clock(CLOCK_THREAD_CPUTIME_ID).value_or(0); }

}  // namespace dispatchprobe::platform
