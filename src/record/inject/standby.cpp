#include "record/inject/standby.hpp"

#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

constexpr std::chrono::milliseconds standby_period(100);
constexpr int periods_to_change = 50;

}  // namespace

Standby::Standby(Published<Injection>& current, std::function<void()> watch_for_exit)
    : current_(current),
      watch_for_exit_(std::move(watch_for_exit)),
      control_(platform::MemoryFile::create(standby_control_name)) {
  platform::start_guest_thread([this] { serve(); }).detach();
}

void Standby::close() {
  closed_ = true;
  for (int period = 0; changing_ && period < periods_to_change; ++period) std::this_thread::sleep_for(standby_period);
}

void Standby::serve() {
  for (; !closed_; std::this_thread::sleep_for(standby_period)) {
    try {
      if (!control_->is_still_open()) control_ = platform::MemoryFile::create(standby_control_name);
      if (!control_->is_locked_by_another()) continue;
      const std::string request = control_->read_start();
      if (const auto settings = InjectionSettings::from_request(request)) serve_request(request, *settings);
    } catch (const std::exception&) {
      continue;  // out of memory or of descriptors. The capture gets no answer, and says so
    }
  }
}

// A capture that is killed loses its lock, and the next one writes another request.
void Standby::serve_request(const std::string& request, const InjectionSettings& settings) {
  const auto is_wanted = [&] { return control_->is_locked_by_another() && control_->read_start() == request; };
  const auto part = platform::MemoryFile::create(settings.standby_part_name());
  const auto notices = platform::MemoryFile::create(settings.standby_notices_name());
  const auto notices_path = [&] { return notices->is_still_open() ? notices->path() : std::filesystem::path(); };
  std::unique_ptr<Injection> injection;
  unless_closed([&] {
    injection =
        std::make_unique<Injection>(settings, Outlet{notices_path, part->path(), is_wanted, true, watch_for_exit_});
    current_.publish(injection.get());
    watch_for_exit_();
  });
  injection->supervise();
  current_.withdraw();
  unless_closed([&] { injection.reset(); });
  while (is_wanted()) std::this_thread::sleep_for(standby_period);
}

// Once the process is exiting, CUPTI may be half destroyed, so this never returns.
void Standby::unless_closed(const std::function<void()>& change) {
  changing_ = true;
  if (!closed_) {
    const std::shared_ptr<void> done(nullptr, [this](void*) { changing_ = false; });
    return change();
  }
  changing_ = false;
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace dispatchprobe::record
