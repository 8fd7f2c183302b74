#include "jobs/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "jobs/check_files.hpp"
#include "measure/worker.hpp"
#include "platform/clock.hpp"
#include "preflight/standing.hpp"
#include "report/check/check_report.hpp"

namespace dispatchprobe::jobs {
namespace {

// One deadline covers every request. A worker that has failed is replaced, since CUDA's errors outlast their cause.
class WorkerInstruments : public preflight::Instruments {
 public:
  explicit WorkerInstruments(const CheckRequest& request)
      : request_(request), deadline_(platform::steady_time() + request.timeout) {}

  Survey survey() override {
    try {
      worker_.emplace(CudaSettings{}, request_.timeout);
    } catch (const std::exception& error) {
      throw RunFailed(error.what());
    }
    return ask<Survey>(measure::message::Describe{});
  }

  Measurement measure(std::string_view probe, int device) override {
    if (time_left() <= 0) throw_out_of_time();
    if (!worker_) survey();
    return ask<Measurement>(measure::message::Measure{std::string(probe), device, request_.same_direction});
  }

  bool pause(Nanos duration) override {
    if (2 * duration >= time_left()) return false;
    std::this_thread::sleep_for(std::chrono::nanoseconds(duration));
    return true;
  }

 private:
  Nanos time_left() const { return deadline_ - platform::steady_time(); }

  [[noreturn]] void throw_out_of_time() const {
    throw RunFailed(
        fmt::format("the check did not finish within {}. Look at the GPU with 'nvidia-smi'; if it is only slow or "
                    "busy, raise --timeout.",
                    format_duration(request_.timeout)));
  }

  template <typename Answer>
  Answer ask(const measure::message::Request& question) {
    try {
      worker_->set_timeout(std::max<Nanos>(time_left(), 0));
      return worker_->ask<Answer>(question);
    } catch (const Failure&) {
      worker_.reset();
      if (time_left() <= 0) throw_out_of_time();
      throw;
    }
  }

  const CheckRequest& request_;
  Nanos deadline_;
  std::optional<measure::Worker> worker_;
};

std::string render_check(const CheckResult& result, const CheckRequest& request, const report::Style& style) {
  if (request.output.format == Format::json) return report::render_json(result);
  if (request.output.format == Format::junit) return report::render_junit(result, request.options.strict);
  if (request.output.format == Format::prometheus) return report::render_prometheus(result);
  return report::render_text(result, style);
}

preflight::CheckOutcome check_through_worker(const CheckRequest& request) {
  WorkerInstruments instruments(request);
  return preflight::run_check(instruments, request.options);
}

}  // namespace

void check(CheckRequest request) {
  refuse_overwriting("-o", request.output_file, {request.baseline, request.limits, request.save});
  refuse_overwriting("--save", request.save, {request.limits});  // it may name the baseline, which renews it
  request.options.expectations = read_expectations(request.baseline, request.limits);
  PageFile page(request.output.html, {request.baseline, request.limits, request.save, request.output_file});
  std::optional<platform::PendingFile> saved;
  std::optional<platform::PendingFile> written;
  if (!request.save.empty()) saved.emplace(request.save);
  if (!request.output_file.empty()) written.emplace(request.output_file);

  auto [result, exit_code] = check_through_worker(request);
  if (!request.node.empty()) result.node = request.node;
  if (saved && !preflight::why_no_baseline(result).empty()) {
    saved.reset();
    result.notes.push_back(
        fmt::format("{} was not written: a baseline needs an idle machine that does not fail.", request.save.string()));
    if (exit_code == ExitCode::done) {
      exit_code = ExitCode::gate_failed;
      result.status = CheckStatus::fail;
    }
  }

  if (saved) saved->commit(report::render_json(result));
  if (written) {
    // A text report leaves an error that no probe met to standard error, which a file does not get.
    const bool lacks_error = request.output.format == Format::text && result.probes.empty();
    written->commit(render_check(result, request, file_style(request.output)) +
                    (lacks_error ? result.error + "\n" : ""));
  }
  print(written ? report::render_text(result, stdout_style({.details = request.output.details}))
                : render_check(result, request, stdout_style(request.output)));
  page.write(result);
  if (exit_code != ExitCode::done)
    throw Failure(exit_code, result.error.empty() ? report::check_headline(result) : result.error);
}

}  // namespace dispatchprobe::jobs
