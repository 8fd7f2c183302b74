#include <cstdlib>
#include <deque>

#include "gpu/devices.hpp"
#include "gpu/executor.hpp"
#include "measure/calibration.hpp"
#include "measure/counters/pm_sampler.hpp"
#include "measure/trial_figures.hpp"
#include "measure/worker.hpp"
#include "platform/child_process.hpp"
#include "preflight/station.hpp"
#include "record/recorder.hpp"

namespace dispatchprobe::measure {
namespace {

class Server {
 public:
  message::Reply answer(message::Request request) {
    try {
      return std::visit([this](auto& asked) { return this->serve(asked); }, request);
    } catch (const CountersRefused& refusal) {
      return message::NoCounters{refusal.lack, refusal.what()};
    } catch (const gpu::Unsupported& lack) {
      return message::Declined{lack.what()};
    } catch (const record::CuptiUnavailable& lack) {
      return message::Declined{lack.what()};
    } catch (const gpu::OutOfMemory& failure) {
      // One trial's extra buffers, or a second process's, are no reason to lose the other trials.
      if (std::holds_alternative<message::Load>(request) || std::holds_alternative<message::Record>(request)) {
        return message::Declined{"there is not enough free memory for it"};
      }
      return message::Failed{failure.code(), failure.what()};
    } catch (const Failure& failure) {
      return message::Failed{failure.code(), failure.what()};
    } catch (const std::bad_alloc&) {
      return message::Failed{ExitCode::run_failed, "out of host memory. Use a smaller workload."};
    }
  }

  // Returns once a request is waiting.
  void sample_until_asked(const platform::Channel& parent) {
    while (sampler_ && !parent.wait_readable(PmSampler::decoding_period)) sampler_->decode();
  }

 private:
  struct LoadedPlan {
    LoadedPlan(gpu::Context& context, message::Load& load)
        : executor(context, std::move(load.plan)), name("trial " + load.name) {}

    gpu::Executor executor;
    std::string name;
    Nanos last_pass_ns = 0;
  };

  message::Reply serve(const message::Describe& /*request*/) { return station_.emplace().survey(); }

  message::Reply serve(const message::Measure& request) {
    return station_->measure(request.probe, request.device, request.same_direction);
  }

  message::Reply serve(const message::Start& request) {
    driver_.emplace();
    if (!request.recording.empty())
      recorder_.emplace(request.recording, driver_->version, gpu::has_gpu_older_than(record::oldest_gpu_of_cupti_13));
    driver_->start();
    if (!request.may_take_exclusive_gpu && gpu::takes_one_process(*driver_, request.device)) {
      return message::Declined{"it needs a second process, and the GPU is in exclusive mode", true};
    }
    context_.emplace(*driver_, request.device);
    return message::Started{context_->machine(), context_->free_memory()};
  }

  message::Reply serve(message::Load& request) {
    const bool wrong = request.expected_checksum && !gpu::verify(*context_, request.plan, *request.expected_checksum);
    LoadedPlan& plan = plans_.emplace_back(*context_, request);
    if (wrong) plan.executor.reset_buffers();  // a loop's flag may be anything now
    plan.last_pass_ns = plan.executor.run_pass().pass_ns;
    return message::Loaded{static_cast<std::uint32_t>(plans_.size() - 1), !wrong, plan.last_pass_ns,
                           plan.executor.setup_ns(), plan.executor.occupancy()};
  }

  static PassTimes named_pass(gpu::Executor& executor) {
    const gpu::NamedRange range(pass_range_name);
    return executor.run_pass();
  }

  // The first pass after another plan's finds cold caches, and after another worker's must wait for the GPU to
  // switch processes. An untimed pass takes both, unless passes are so long that neither shows.
  message::Reply serve(const message::Time& request) {
    constexpr Nanos cold_caches_show_below = 3 * millisecond;
    constexpr Nanos switching_shows_below = 100 * millisecond;
    message::Timed timed;
    for (const std::uint32_t number : request.plans) {
      LoadedPlan& plan = plans_.at(number);
      const gpu::NamedRange range(plan.name.c_str());
      if (request.turns > 0) {  // a loop begins with an untimed turn
        timed.passes.push_back(median_times(plan.executor.run_loop(request.turns)));
        continue;
      }
      if (plan.last_pass_ns < (timed.passes.empty() ? switching_shows_below : cold_caches_show_below))
        plan.executor.run_pass();
      plan.last_pass_ns = timed.passes.emplace_back(named_pass(plan.executor)).pass_ns;
    }
    return timed;
  }

  message::Reply serve(const message::Calibrate& request) { return time_tracer(*context_, request.recording); }

  message::Reply serve(const message::Unload& /*request*/) {
    plans_.clear();
    context_->release_buffers();
    return message::Done{};
  }

  message::Reply serve(message::Record& request) {
    constexpr int warm_up_passes = 2;
    gpu::Executor executor(*context_, std::move(request.plan));
    executor.reset_buffers();
    for (int pass = 0; pass < warm_up_passes; ++pass) executor.run_pass();
    {
      const gpu::NamedRange range("trial baseline");
      for (std::uint32_t pass = 0; pass < request.passes; ++pass) named_pass(executor);
    }
    recorder_->finish();
    return message::Done{};
  }

  message::Reply serve(const message::StartCounters& request) {
    driver_.emplace().start();
    return sampler_.emplace(*driver_, request).description();
  }

  message::Reply serve(const message::PollCounters& request) {
    message::CounterBatch batch = sampler_.value().take(request.last);
    if (request.last) sampler_.reset();
    return batch;
  }

  std::optional<gpu::Driver> driver_;
  std::optional<PmSampler> sampler_;
  std::optional<record::Recorder> recorder_;
  std::optional<gpu::Context> context_;
  std::deque<LoadedPlan> plans_;
  std::optional<preflight::Station> station_;
};

}  // namespace

int serve_parent() {
  const platform::Channel parent = platform::Channel::to_parent();
  Server server;
  while (const auto request = parent.receive()) {
    if (!parent.send(message::encode(server.answer(message::decode_request(*request))))) break;
    server.sample_until_asked(parent);
  }
  std::_Exit(0);  // the system frees the context faster than the driver would
}

}  // namespace dispatchprobe::measure
