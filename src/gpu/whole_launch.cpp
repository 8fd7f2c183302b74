#include "gpu/whole_launch.hpp"

#include <algorithm>

namespace dispatchprobe::gpu {

std::uint32_t shared_bytes_for_registers(const Kernel& kernel, const Gpu& gpu) {
  constexpr Nanos too_short_to_block_others = 10 * microsecond;
  constexpr std::int64_t own_registers = 32;
  constexpr std::int64_t register_unit = 8;
  if (kernel.registers <= own_registers || kernel.duration < too_short_to_block_others || !gpu.registers_per_sm ||
      !gpu.shared_bytes_per_sm || !gpu.shared_bytes_per_block_opt_in || !gpu.max_threads_per_sm)
    return kernel.shared_bytes;
  const std::int64_t threads = (std::int64_t{kernel.block} + 31) / 32 * 32;
  const std::int64_t registers = (kernel.registers + register_unit - 1) / register_unit * register_unit;
  const std::int64_t blocks = std::max<std::int64_t>(1, *gpu.registers_per_sm / (registers * threads));
  if (blocks >= std::min<std::int64_t>(*gpu.max_threads_per_sm / threads, gpu.max_blocks_per_sm.value_or(1)))
    return kernel.shared_bytes;
  constexpr std::int64_t unit = 256;  // shared memory is handed out in these at most
  const std::int64_t share = *gpu.shared_bytes_per_sm / blocks / unit * unit;
  const std::int64_t bytes = std::min<std::int64_t>(share - gpu.reserved_shared_bytes_per_block.value_or(0),
                                                    *gpu.shared_bytes_per_block_opt_in);
  return static_cast<std::uint32_t>(std::max<std::int64_t>(kernel.shared_bytes, bytes));
}

Kernel share_out_duration(Kernel kernel, std::uint32_t resident_blocks, Nanos launch_floor) {
  // Each wave takes about a microsecond beyond its spinning, which is lost in a wave of this length.
  constexpr Nanos shortest_wave = 50 * microsecond;
  constexpr double block_start_ns = 0.6;  // a GPU starts about one block a clock cycle
  const std::int64_t resident = resident_blocks;
  std::int64_t grid = kernel.grid == fill_the_gpu ? resident : kernel.grid;
  const std::int64_t real_waves = (grid + resident - 1) / resident;
  const std::int64_t waves = std::clamp<std::int64_t>(kernel.duration / shortest_wave, 1, real_waves);
  // A small kernel can slip in between real waves. Beside a single full one, it would cause a second.
  if (waves < real_waves) grid = waves == 1 ? resident - resident / 8 : grid - (real_waves - waves) * resident;
  const auto starting = static_cast<Nanos>(block_start_ns * static_cast<double>(std::min(grid, resident)));
  kernel.grid = static_cast<std::uint32_t>(grid);
  kernel.duration = std::max<Nanos>(0, kernel.duration - launch_floor - starting) / waves;
  kernel.whole_launch = false;
  return kernel;
}

}  // namespace dispatchprobe::gpu
