#include "preflight/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "platform/clock.hpp"
#include "platform/placement.hpp"
#include "platform/system.hpp"
#include "preflight/standing.hpp"
#include "preflight/verdict.hpp"

namespace dispatchprobe::preflight {
namespace {

ProbeResult unmeasured(const Probe& probe, int device, std::string_view reason) {
  return {.name = std::string(probe.name),
          .gpu = probe.role == Role::host ? std::nullopt : std::optional(device),
          .unit = probe.unit,
          .summary = fmt::format("Not measured: {}.", reason)};
}

class Checker {
 public:
  Checker(Instruments& instruments, const CheckOptions& options) : instruments_(instruments), options_(options) {}

  CheckOutcome run() {
    const Nanos start = platform::steady_time();
    result_ = {.node = platform::host_name(), .time = seconds_since_1970(), .survey = {platform::describe_host()}};
    try {
      result_.survey = instruments_.survey();
    } catch (const Failure& failure) {
      note_error(failure);
    }
    if (result_.error.empty()) {
      const std::vector<int> devices = chosen_devices();
      result_.notes = options_.expectations.differences(result_.survey, devices);
      for (const int device : devices) check_gpu(device);
      check_all(devices.front(), true);
    }
    result_.duration_ns = platform::steady_time() - start;
    conclude();
    return {std::move(result_), exit_code_};
  }

 private:
  std::vector<int> chosen_devices() const {
    std::vector<int> devices(result_.survey.machine.gpus.size());
    std::iota(devices.begin(), devices.end(), 0);
    if (!options_.device) return devices;
    if (*options_.device < std::ssize(devices)) return {*options_.device};
    throw BadInput(fmt::format("there is no device {} among {} visible. 'dispatchprobe devices' lists them.",
                               *options_.device, counted(devices.size(), "GPU")));
  }

  Subject subject_for(int device) const { return subject_in(result_.survey, device); }

  void note_error(const Failure& failure) {
    if (!result_.error.empty()) return;
    result_.error = failure.what();
    exit_code_ = failure.code();
  }

  void check_gpu(int device) {
    check_all(device, false);
    const ProbeResult& batching = *result_.find("batching", device);
    const ProbeResult& pipeline = *result_.find("pipeline", device);
    if (!batching.measured.value && !pipeline.measured.value) return;
    const Subject subject = subject_for(device);
    result_.verdicts.push_back(driver_verdict(subject.gpu, subject.setup, batching.measured, pipeline.measured));
  }

  // A GPU that goes wrong does not keep the others from being checked.
  void check_all(int device, bool of_host) {
    busy_ = failed_ = false;
    constexpr std::string_view after_error = "an error came first";
    std::string_view why_stopped = of_host && !result_.error.empty() ? after_error : "";
    for (const Probe& probe : all_probes()) {
      if ((probe.role == Role::host) != of_host) continue;
      ProbeResult& result = result_.probes.emplace_back(
          unmeasured(probe, device, why_stopped.empty() ? "the limits file skips it" : why_stopped));
      if (!why_stopped.empty() || options_.expectations.limit_of(probe.name).skip) continue;
      try {
        result = best_attempt(probe, device);
        failed_ = failed_ || result.status == CheckStatus::fail;
        if (probe.role == Role::finds_users && !may_go_on(result, probe, device)) why_stopped = "the GPU is busy";
      } catch (const Failure& failure) {
        note_error(failure);
        result.status = CheckStatus::fail;
        result.summary = fmt::format("Error: {}", failure.what());
        why_stopped = after_error;
      }
    }
  }

  ProbeResult attempt(const Probe& probe, int device) {
    const Measurement measured = instruments_.measure(probe.name, device);
    const Subject subject = subject_for(device);
    ProbeResult result = unmeasured(probe, device, measured.lack);
    result.measured = measured;
    if (measured.value) {
      Judgement judgement = probe.judge(measured, subject);
      result.status = judgement.status;
      result.summary = std::move(judgement.summary);
      result.remedy = std::move(judgement.remedy);
    }
    options_.expectations.hold_to(result, probe, subject, busy_);
    if (measured.value && result.status >= CheckStatus::warn && result.remedy.empty()) {
      const bool may_be_the_others = busy_ && probe.role == Role::behaviour && result.status == CheckStatus::warn;
      result.remedy = may_be_the_others ? "Check again once the GPU's other users have gone." : probe.remedy;
    }
    return result;
  }

  // Once a GPU has failed, a warning can no longer change the outcome.
  bool worth_another_attempt(const ProbeResult& best) const {
    if (!best.measured.value) return false;
    return best.status == CheckStatus::fail || (best.status == CheckStatus::warn && !failed_);
  }

  // A fault lasts, and a hiccup of the host does not. Nor does a process that is just letting go of the GPU.
  ProbeResult best_attempt(const Probe& probe, int device) {
    const Nanos pause = probe.role == Role::finds_users ? 100 * millisecond : 20 * millisecond;
    int retries = busy_ || probe.role == Role::setting ? 0 : 2;
    ProbeResult best = attempt(probe, device);
    for (; retries > 0 && worth_another_attempt(best) && instruments_.pause(pause); --retries) {
      if (ProbeResult again = attempt(probe, device); again.measured.value && again.status < best.status)
        best = std::move(again);
    }
    return best;
  }

  // Carries out --if-busy.
  bool may_go_on(ProbeResult& users, const Probe& probe, int device) {
    while (options_.if_busy == IfBusy::wait && found_users(result_, users)) {
      if (!instruments_.pause(250 * millisecond))
        throw RunFailed(fmt::format(
            "GPU {} was still busy when time ran out. Raise --timeout, or choose another --if-busy.", device));
      users = attempt(probe, device);
    }
    if (!found_users(result_, users)) return true;
    busy_ = found_a_busy_gpu_ = true;
    if (options_.if_busy == IfBusy::run) return true;
    users.status = options_.if_busy == IfBusy::fail ? CheckStatus::fail : CheckStatus::skipped;
    return false;
  }

  // A probe that this machine cannot take does not spoil a pass, but a GPU that went unchecked does.
  void conclude() {
    const bool gpu_measured =
        std::ranges::any_of(result_.probes, [](const ProbeResult& probe) { return probe.gpu && probe.measured.value; });
    const auto any_is = [&](CheckStatus status) {
      return std::ranges::count(result_.probes, status, &ProbeResult::status) > 0;
    };
    result_.status = any_is(CheckStatus::warn) ? CheckStatus::warn : CheckStatus::pass;
    if (!gpu_measured || (found_a_busy_gpu_ && options_.if_busy != IfBusy::run)) result_.status = CheckStatus::skipped;
    if (any_is(CheckStatus::fail)) result_.status = CheckStatus::fail;
    if (!result_.error.empty()) {
      result_.status = CheckStatus::fail;
      return;
    }
    if (options_.strict && (result_.status == CheckStatus::warn || result_.status == CheckStatus::skipped)) {
      result_.notes.emplace_back("Under --strict, a warning or an unchecked GPU fails.");
      result_.status = CheckStatus::fail;
    }
    if (result_.status == CheckStatus::fail) exit_code_ = ExitCode::gate_failed;
  }

  Instruments& instruments_;
  const CheckOptions& options_;
  CheckResult result_;
  ExitCode exit_code_ = ExitCode::done;
  bool busy_ = false;  // these two are of the GPU in hand
  bool failed_ = false;
  bool found_a_busy_gpu_ = false;
};

}  // namespace

CheckOutcome run_check(Instruments& instruments, const CheckOptions& options) {
  return Checker(instruments, options).run();
}

}  // namespace dispatchprobe::preflight
