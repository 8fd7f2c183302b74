#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/commands.hpp"

namespace dispatchprobe::gpu {

// Bounds loops on the host and on the GPU. The CPU reading refuses a plan that would come near it.
inline constexpr std::uint32_t runaway_turns = 200'000;

// Issues one thread's commands for one pass.
class Issuer {
 public:
  Issuer(Context& context, std::uint32_t pass) : context_(context), driver_(context.driver()), pass_(pass) {}

  void issue(command::Commands& commands);

  Nanos waited_ns() const { return waited_ns_; }
  const std::vector<Nanos>& jobs_ns() const { return jobs_ns_; }
  std::optional<Nanos> urgent_part_ns() const { return urgent_part_ns_; }

 private:
  void issue(command::Command& next);
  void keep_pace(command::Command& next);
  void issue(CUstream stream, command::Launch& launch);
  void issue(CUstream stream, const command::Transfer& transfer);
  void issue(CUstream stream, const command::TileTransfer& transfer);
  void issue(CUstream stream, command::Batch& batch);
  void issue(CUstream stream, command::TileBatch& batch);
  void issue(CUstream stream, const command::Fill& fill);
  void issue(CUstream stream, const command::Record& record);
  void issue(CUstream stream, const command::Wait& wait);
  void issue(CUstream stream, const command::HostWait& wait);
  void issue(CUstream stream, const command::Query& query);
  void issue(CUstream stream, command::HostTask& task);
  void issue(CUstream stream, const command::HostMoves& moves);
  void issue(CUstream stream, const command::Acquire& acquire);
  void issue(CUstream stream, const command::GiveBack& give_back);
  void issue(CUstream stream, const Stopwatch& stopwatch);
  void issue(CUstream stream, command::Branch& branch);
  void issue(CUstream stream, const command::Replay& replay);

  void await_record(const command::Event& event);

  Context& context_;
  const Driver& driver_;
  std::uint32_t pass_;
  Nanos waited_ns_ = 0;
  std::optional<Nanos> due_;  // when the last command should have ended, if it was paced
  Nanos stopwatch_start_ = 0;
  std::vector<Nanos> jobs_ns_;
  std::optional<Nanos> urgent_part_ns_;  // all that was timed and is no job of its own
};

}  // namespace dispatchprobe::gpu
