#pragma once

#include <cstddef>
#include <span>

#include "gpu/context.hpp"

namespace dispatchprobe::gpu {

// Small read-mostly arrays for kernels, packed into few allocations. They last as long as this does.
class Tables {
 public:
  // In pinned memory the host can still change an entry; in device memory kernels read them fastest.
  Tables(const Context& context, Memory memory) : context_(context), memory_(memory) {}

  template <typename Entry>
  Allocation place(std::span<const Entry> entries) {
    return place_bytes(std::as_bytes(entries));
  }

  template <typename Entry>
  Allocation place_one(const Entry& entry) {
    return place(std::span<const Entry>(&entry, 1));
  }

  Nanos upload_ns() const { return upload_ns_; }

 private:
  Allocation place_bytes(std::span<const std::byte> bytes);

  const Context& context_;
  Memory memory_;
  Cleanups owner_;
  Allocation next_;
  std::uint64_t room_ = 0;
  Nanos upload_ns_ = 0;
};

}  // namespace dispatchprobe::gpu
