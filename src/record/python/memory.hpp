#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "platform/own_process.hpp"

// Two ways to read the interpreter's structures.
namespace dispatchprobe::record::python {

using Address = std::uintptr_t;

// For the calling thread's own frames, which stay as they are while it is inside a C function.
struct DirectMemory {
  static constexpr bool failed() { return false; }

  template <typename Value>
  static Value read(Address address) {
    Value value;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }
};

// For all else, which may be freed at any moment. It keeps copies of the last few pages, so make one for each look.
// What cannot be read is zero, and sets failed().
class CheckedMemory {
 public:
  bool failed() const { return failed_; }

  template <typename Value>
  Value read(Address address) {
    Value value{};
    copy(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  void copy(Address address, std::span<std::byte> to) {
    while (!to.empty()) {
      const std::size_t skipped = address % page_size;
      const std::byte* page = page_at(address - skipped);
      if (page == nullptr) return;
      const std::size_t size = std::min(to.size(), page_size - skipped);
      std::memcpy(to.data(), page + skipped, size);
      address += size;
      to = to.subspan(size);
    }
  }

 private:
  static constexpr std::size_t page_size = 4096;
  static constexpr std::size_t most_pages = 3;  // they lie on the stack of one of the program's threads

  const std::byte* page_at(Address start) {
    failed_ = failed_ || start == 0;
    if (failed_) return nullptr;
    for (std::size_t at = 0; at < most_pages; ++at) {
      if (starts_[at] == start) return pages_[at].data();
    }
    const std::size_t at = turn_++ % most_pages;
    starts_[at] = start;
    failed_ = !platform::read_own_memory(start, pages_[at]);
    return failed_ ? nullptr : pages_[at].data();
  }

  std::array<Address, most_pages> starts_{};
  std::array<std::array<std::byte, page_size>, most_pages> pages_;
  std::size_t turn_ = 0;
  bool failed_ = false;
};

}  // namespace dispatchprobe::record::python
