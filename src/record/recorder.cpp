#include "record/recorder.hpp"

#include "record/session.hpp"

namespace dispatchprobe::record {

struct Recorder::State {
  State(const std::filesystem::path& file, Cupti cupti)
      : session(std::move(cupti), file, {.latency_timestamps = true}) {}

  Session session;
};

Recorder::Recorder(const std::filesystem::path& file, int cuda_version, bool has_old_gpu)
    : state_(std::make_unique<State>(file, load_cupti(cuda_version, has_old_gpu))) {
  state_->session.begin_capture();
  attach_to_own_nvtx();
  listen_to_nvtx(&state_->session);
}

Recorder::~Recorder() { listen_to_nvtx(nullptr); }

void Recorder::finish() {
  if (const auto failure = state_->session.finish()) throw BadInput(*failure);
}

}  // namespace dispatchprobe::record
