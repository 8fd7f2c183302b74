#include "measure/worker.hpp"

#include <fmt/core.h>

#include <fstream>
#include <utility>

#include "platform/system.hpp"

namespace dispatchprobe::measure {
namespace {

constexpr const char* worker_log_name = "worker.log";

std::string last_words(const std::filesystem::path& log) {
  constexpr std::size_t most_bytes = 2000;
  std::string words(most_bytes, '\0');
  std::ifstream file(log);
  words.resize(static_cast<std::size_t>(file.read(words.data(), most_bytes).gcount()));
  return words.empty() ? words : "\n" + words;
}

}  // namespace

// It gets none of our output streams: a reader of those would otherwise wait until its context had been torn down.
Worker::Worker(const CudaSettings& settings, Nanos timeout)
    : process_({.program = platform::executable_path(),
                .arguments = {worker_command_name},
                .environment = settings,
                .output_file = folder_.path() / worker_log_name,
                .error_file = folder_.path() / worker_log_name,
                .with_channel = true}),
      timeout_(timeout) {}

// A worker that has gone is reported by receive().
void Worker::start(const message::Start& request) {
  process_.channel().send(message::encode(message::Request(request)));
  starting_ = true;
}

const message::Started* Worker::started() {
  if (std::exchange(starting_, false)) start_ = receive();
  return std::get_if<message::Started>(&start_);
}

message::Reply Worker::exchange(const message::Request& request) {
  if (const auto* lack = refusal()) throw Declined(*lack);
  process_.channel().send(message::encode(request));
  message::Reply reply = receive();
  if (const auto* lack = std::get_if<message::Declined>(&reply)) throw Declined(*lack);
  if (const auto* none = std::get_if<message::NoCounters>(&reply)) throw CountersRefused(none->lack, none->reason);
  return reply;
}

message::Reply Worker::receive() {
  if (!process_.channel().wait_readable(timeout_)) {
    throw RunFailed(
        fmt::format("the GPU gave no answer within {}. Check it with 'nvidia-smi'; if it is only slow or "
                    "busy, raise --timeout.",
                    format_duration(timeout_)));
  }
  const auto bytes = process_.channel().receive();
  if (!bytes) {
    // A dying process can be stuck in the driver for good.
    const auto status = process_.wait_for(std::min(timeout_, second));
    throw RunFailed(fmt::format(
        "the process that drives the GPU died{}. Check the GPU with 'nvidia-smi', "
        "and that the host has memory to spare.{}",
        status ? fmt::format(", with status {}", *status) : "", last_words(folder_.path() / worker_log_name)));
  }
  message::Reply reply = message::decode_reply(*bytes);
  if (const auto* failed = std::get_if<message::Failed>(&reply)) throw Failure(failed->code, failed->message);
  return reply;
}

void Worker::stop() {
  process_.kill();
  process_.wait();
}

}  // namespace dispatchprobe::measure
