// A program for `trace` to trace. Its arguments are steps, each a name and perhaps "=value".
#include <nvtx3/nvToolsExt.h>
#ifndef _WIN32
#include <alloca.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "awkward_calls.hpp"
#endif

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "cupti_control.hpp"
#include "driver.hpp"

namespace {

namespace host = dispatchprobe::stand_in;
using dispatchprobe::test::CuptiControl;
using Value = const std::string&;

[[gnu::always_inline]] inline void launch_one() {
  stand_in_launch(100);  // the launching line
}

[[gnu::noinline]] void launch(Value count) {
  for (int left = std::stoi(count); left > 0; --left) launch_one();
}

void launch_on_eight_threads(Value count) {
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) thread = std::jthread(launch, count);
}

// This and await_request fail the program if their wait is cut short.
[[gnu::noinline]] void fetch_batch(Value milliseconds) {
#ifdef _WIN32
  if (SleepEx(std::stoul(milliseconds), TRUE) != 0) std::exit(90);  // the sleeping line on Windows
#else
  if (usleep(std::stoi(milliseconds) * 1000) != 0) std::exit(90);  // the sleeping line elsewhere
#endif
}

void* volatile latest_block = nullptr;

// Each step keeps 1 MiB of the heap and 2 MiB of the GPU, and borrows 8 MiB of the GPU.
[[gnu::noinline]] void leak_each_step(Value count) {
  constexpr std::int64_t mebibyte = 1 << 20;
  for (int step = 1; step <= std::stoi(count); ++step) {
    nvtxRangePushA("step");
    latest_block = std::malloc(mebibyte);       // the line that leaks the heap
    stand_in_allocate(step + 1, 2 * mebibyte);  // the line that leaks the GPU
    stand_in_allocate(1, 8 * mebibyte);
    stand_in_launch(1'000'000);
    fetch_batch("5");
    stand_in_allocate(1, -8 * mebibyte);
    nvtxRangePop();
  }
}

void load_module(Value file) {
  std::ostringstream cubin;
  cubin << std::ifstream(file, std::ios::binary).rdbuf();
  CuptiControl::loaded()->load_module(cubin.str());
}

void spin(Value milliseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(std::stoi(milliseconds));
  while (std::chrono::steady_clock::now() < end) continue;
}

void stall_each_step(Value count) {
  for (int left = std::stoi(count); left > 0; --left) {
    nvtxRangePushA("step");
    nvtxRangePushA("fetch");
    fetch_batch("8");
    nvtxRangePop();
    stand_in_launch(1'000'000);
    nvtxRangePop();
  }
}

void launch_until_exists(Value file) {
  for (int left = 4000; !std::filesystem::exists(file); --left) {
    if (left == 0) std::exit(92);
    launch("1");
    fetch_batch("5");
  }
}

#ifndef _WIN32

// alloca gives it a frame pointer, as some distributions give every function.
[[gnu::noinline]] void await_request(Value milliseconds) {
  auto* events = static_cast<epoll_event*>(alloca(milliseconds.size() * sizeof(epoll_event)));
  if (epoll_wait(epoll_create1(0), events, 1, std::stoi(milliseconds)) != 0) std::exit(91);
}

void fork_and_exit(Value /*unused*/) {
  if (fork() == 0) {
    nvtxRangePushA("in a child");
    nvtxRangePop();
    std::exit(0);
  }
  wait(nullptr);
}

void await_busy_child(Value milliseconds) {
  if (fork() == 0) {
    spin(milliseconds);
    _exit(0);
  }
  wait(nullptr);
}

// Until the process ends.
void keep_launching_on_threads(Value /*unused*/) {
  for (int count = 0; count < 4; ++count) {
    std::thread([] {
      while (usleep(20) == 0) launch_one();
    }).detach();
  }
}

void make_awkward_calls(Value /*unused*/) {
  nvtxRangePushA("wanted");
  stand_in_call("cuProfilerStart");
  awkward::run_all([] { launch("5"); });
  stand_in_call("cuProfilerStop");
  nvtxRangePop();
}

void exit_from_signal_handler(Value /*unused*/) {
  std::signal(SIGTERM, [](int) { _exit(4); });
  std::raise(SIGTERM);
}

void give_every_descriptor_to(Value file) {
  const int own = fileno(std::fopen(file.c_str(), "r+"));
  for (int descriptor = 3; descriptor < 300; ++descriptor) dup2(own, descriptor);
}

void limit_file_size(Value bytes) {
  const rlimit limit{std::stoul(bytes), std::stoul(bytes)};
  setrlimit(RLIMIT_FSIZE, &limit);
}

#endif

}  // namespace

// What the stand-ins and the injected library keep is never released.
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }  // NOLINT(bugprone-reserved-identifier)

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Value)> steps{
      {"init", [](Value) { cuInit(0); }},
      {"launch", launch},
      {"hang", [](Value) { stand_in_hang(); }},
      {"sync", [](Value) { stand_in_synchronize(); }},
      {"fault", [](Value) { CuptiControl::loaded()->fault_on_gpu(); }},
      {"threads", launch_on_eight_threads},
      {"stalls", stall_each_step},
      {"leak", leak_each_step},
      {"module", load_module},
      {"launch-until", launch_until_exists},
      {"call", [](Value name) { stand_in_call(name.c_str()); }},
      {"push", [](Value name) { nvtxRangePushA(name.c_str()); }},
      {"pop", [](Value) { nvtxRangePop(); }},
      {"sleep", fetch_batch},
      {"spin", spin},
      {"busy-thread", [](Value milliseconds) { std::thread(spin, milliseconds).join(); }},
#ifndef _WIN32
      {"epoll", await_request},
      {"busy-child", await_busy_child},
      {"fork", fork_and_exit},
      {"awkward", make_awkward_calls},
      {"keep-launching", keep_launching_on_threads},
      {"_exit", [](Value status) { _exit(std::stoi(status)); }},
      {"_exit-in-handler", exit_from_signal_handler},
      {"exec", [](Value file) { execlp(file.c_str(), file.c_str(), nullptr); }},
      {"close-files", [](Value) { closefrom(3); }},
      {"reuse-files", give_every_descriptor_to},
      {"file-limit", limit_file_size},
#endif
      {"cd", [](Value folder) { std::filesystem::current_path(folder); }},
      {"say", [](Value text) { std::printf("[%s]", text.c_str()); }},
      {"load", [](Value library) { host::load_library(library); }},
      {"rival-subscribes", [](Value) { CuptiControl::loaded()->subscribe_rival(); }},
      {"rival-takes-buffers", [](Value) { CuptiControl::loaded()->give_buffers_to_rival(); }},
      {"drop", [](Value count) { CuptiControl::loaded()->drop_records(std::stoul(count)); }},
      {"fatal", [](Value) { CuptiControl::loaded()->fail_fatally(); }},
      {"kill", [](Value) { host::die_at_once(); }},
      {"exit", [](Value status) { std::exit(std::stoi(status)); }},
  };
  for (const std::string& step : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::size_t equals = step.find('=');
    steps.at(step.substr(0, equals))(step.substr(equals + 1));
  }
}
