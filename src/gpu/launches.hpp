#pragma once

#include <optional>
#include <vector>

#include "gpu/commands.hpp"
#include "gpu/tables.hpp"

namespace dispatchprobe::gpu {

// Verification makes two kinds of pass. Delaying every step alike would keep an accidental order intact.
enum class PassKind { timed, slow_kernels, slow_copies };

// Chooses the device function for a kernel, and works out its shape and argument.
class LaunchMaker {
 public:
  LaunchMaker(Context& context, const Plan& plan, PassKind kind);

  command::Launch make(const Kernel& kernel);
  command::Launch make(const KernelChain& chain);
  command::Launch make_mover(const std::vector<Copy>& copies);
  command::Launch make_delay();

  Nanos delay() const { return delay_; }
  Nanos table_upload_ns() const { return device_tables_.upload_ns(); }
  std::optional<double> lowest_occupancy() const { return lowest_occupancy_; }

  CUdeviceptr kernel_address(const Slice& slice) const;
  std::uint32_t* pinned_word();

  std::uint64_t read_journal() const;
  device::Status status() const;

 private:
  Kernel by_block(Kernel kernel);
  device::Work make_work(const Kernel& kernel, command::Launch& launch);
  void add_checked_spans(const Kernel& kernel, device::Work& work, command::Launch& launch);
  void add_host_spans(const Kernel& kernel, device::Work& work);
  command::Launch make_arithmetic(const Kernel& kernel);
  command::Launch make_traversal(const Kernel& kernel);
  command::Launch shaped(Module module, const char* name, const Kernel& kernel);
  std::uint32_t resident_blocks(CUfunction function, const Kernel& kernel);
  void require_same_waves(CUfunction joined, const Kernel& kernel);
  CUdeviceptr status_address();

  Context& context_;
  const Plan& plan_;
  PassKind kind_;
  Nanos delay_ = 0;
  bool any_early_start_ = false;
  std::vector<const Allocation*> buffers_;
  Tables device_tables_;
  Tables pinned_tables_;
  Allocation journal_;
  Allocation status_;
  std::map<std::tuple<CUfunction, std::uint32_t, std::uint32_t>, std::uint32_t> resident_;
  std::optional<double> lowest_occupancy_;
};

}  // namespace dispatchprobe::gpu
