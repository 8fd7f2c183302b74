#include "jobs/watch.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "base/error.hpp"
#include "jobs/capture.hpp"
#include "platform/clock.hpp"
#include "platform/stop_request.hpp"
#include "platform/terminal.hpp"
#include "watch/lines.hpp"
#include "watch/sample_json.hpp"
#include "watch/sampler.hpp"
#include "watch/screen.hpp"

namespace dispatchprobe::jobs {
namespace {

// Where samples go: a screen or standard output, and a file.
class WatchOutlets {
 public:
  // The first sample has no rates, so only the screen shows it.
  WatchOutlets(const WatchRequest& request, const watch::Sample& first) : request_(request) {
    if (!request.output_file.empty() && request.output.format != Format::prometheus) {
      saved_.open(request.output_file, std::ios::binary);
      save("");
    }
    if (request.output.format != Format::text || !platform::is_terminal(stdout) || !platform::is_terminal(stdin))
      return;
    std::string why_not;
    screen_ = watch::Screen::open(why_not);
    if (screen_) {
      show(first);
    } else {
      fmt::print(stderr, "{} Printing lines instead.\n", why_not);
    }
  }

  // These two return whether to go on.
  bool put(const watch::Sample& sample) {
    if (request_.output.format == Format::prometheus) return put_metrics(watch::prometheus_text(sample));
    if (saved_.is_open()) save(watch::json_line(sample));
    if (screen_) {
      show(sample);
      return true;
    }
    return platform::write_to_willing_reader(
        stdout, request_.output.format == Format::json ? watch::json_line(sample) : lines_.text_of(sample));
  }

  bool wait_until(Nanos time) {
    while (!platform::stop_requested() && (!screen_ || take_keys())) {
      const Nanos left = time - platform::steady_time();
      if (left <= 0) return true;
      platform::doze(left, screen_ != nullptr);
    }
    return false;
  }

 private:
  // A sample at a time, so that a crash of the machine costs little of what led to it.
  void save(const std::string& line) {
    if (saved_ << line << std::flush) return;
    throw BadInput(fmt::format("cannot write {}: {}. Make room, or choose another path.", request_.output_file.string(),
                               std::strerror(errno)));
  }

  // Two samples in one text are not valid metrics, so standard output gets only one.
  bool put_metrics(const std::string& text) const {
    if (request_.output_file.empty()) {
      print(text);
      return false;
    }
    platform::PendingFile(request_.output_file).commit(text);
    return true;
  }

  void show(const watch::Sample& sample) {
    view_.add(sample);
    screen_->draw(view_);
  }

  bool take_keys() {
    for (watch::Key key{}; (key = screen_->next_key()) != watch::Key::none;) {
      if (key == watch::Key::quit) return false;
      if (key == watch::Key::up || key == watch::Key::down) view_.move_selection(key == watch::Key::up ? -1 : 1);
      if (key == watch::Key::next_process) view_.select_next_process();
      if (key == watch::Key::capture && !capture_selection()) return false;
      screen_->draw(view_);
    }
    return true;
  }

  // The report goes to the plain terminal, where it stays. No sample is taken meanwhile. Returns whether to go on.
  bool capture_selection() {
    if (view_.selected().kind != watch::SubjectKind::process) view_.select_next_process();
    if (view_.selected().kind != watch::SubjectKind::process) return true;
    screen_.reset();
    try {
      capture_process({.process = std::stoll(view_.selected().id)});
    } catch (const Failure& failure) {
      print(fmt::format("dispatchprobe: {}\n", failure.what()));
    }
    if (platform::stop_requested()) return false;
    print("\nPress Enter to go back.\n");
    std::fflush(stdout);
    if (std::string line; !std::getline(std::cin, line)) return false;
    std::string why_not;
    screen_ = watch::Screen::open(why_not);
    return screen_ != nullptr;
  }

  const WatchRequest& request_;
  std::ofstream saved_;
  watch::LineWriter lines_{report::style_for(stdout)};
  watch::View view_;
  std::unique_ptr<watch::Screen> screen_;
};

void sample_until_done(const WatchRequest& request, watch::Sampler& sampler) {
  WatchOutlets outlets(request, sampler.take());
  const Nanos interval = std::min(request.interval, request.duration.value_or(request.interval));
  const Nanos start = platform::steady_time();
  for (Nanos due = 0; !request.duration || due < *request.duration;) {
    // After a pause, as by Ctrl-Z, the samples that were missed are not made up for.
    due = std::max(due + interval, platform::steady_time() - start + interval / 2);
    if (!outlets.wait_until(start + due) || !outlets.put(sampler.take())) return;
  }
}

}  // namespace

void watch_machine(const WatchRequest& request) {
  platform::note_stop_requests();
  // Refuses a bad path now. The file is not replaced until the driver has been found.
  if (!request.output_file.empty()) const platform::PendingFile trial(request.output_file);
  watch::Sampler sampler(request.pid, request.counters);
  sample_until_done(request, sampler);
  platform::obey_stop_request();
  if (sampler.is_stuck() && std::ferror(stdout) == 0) std::_Exit(0);
}

}  // namespace dispatchprobe::jobs
