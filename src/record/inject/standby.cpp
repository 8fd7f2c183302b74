#include "record/inject/standby.hpp"

#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

constexpr std::chrono::milliseconds standby_period(100);
constexpr int periods_to_begin = 50;

}  // namespace

Standby::Standby(Published<Injection>& current, std::function<void()> cupti_loaded)
    : current_(current),
      cupti_loaded_(std::move(cupti_loaded)),
      control_(platform::MemoryFile::create(standby_control_name)) {
  platform::start_guest_thread([this] { serve(); }).detach();
}

void Standby::close() {
  closed_ = true;
  for (int period = 0; beginning_ && period < periods_to_begin; ++period) std::this_thread::sleep_for(standby_period);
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
  if (const auto injection = begin(settings, {notices->path(), part->path(), is_wanted, true})) {
    injection->supervise();
    current_.withdraw();
    if (closed_) std::this_thread::sleep_for(std::chrono::hours(1));  // CUPTI may be half destroyed by now
  }
  while (is_wanted()) std::this_thread::sleep_for(standby_period);
}

std::unique_ptr<Injection> Standby::begin(const InjectionSettings& settings, Outlet outlet) {
  beginning_ = true;
  const std::shared_ptr<void> begun(nullptr, [this](void*) { beginning_ = false; });
  if (closed_) return nullptr;
  outlet.on_cupti_loaded = [this] {
    if (cupti_loaded_) std::exchange(cupti_loaded_, nullptr)();
  };
  auto injection = std::make_unique<Injection>(settings, std::move(outlet));
  current_.publish(injection.get());
  return injection;
}

}  // namespace dispatchprobe::record
