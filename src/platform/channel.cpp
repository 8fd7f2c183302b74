#include <utility>

#include "base/error.hpp"
#include "platform/child_process.hpp"

namespace dispatchprobe::platform {
namespace {

// Repeats a send or a receive until all bytes have moved.
template <typename Byte, typename Transfer>
bool transfer_all(Byte* data, std::size_t size, Transfer transfer) {
  while (size > 0) {
    const std::size_t moved = transfer(data, size);
    if (moved == 0) return false;
    data += moved;
    size -= moved;
  }
  return true;
}

}  // namespace

Channel::Channel(Channel&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}

void Channel::refuse_stranger() {
  throw BadInput("this command is for dispatchprobe's own use. See 'dispatchprobe --help'.");
}

bool Channel::send(std::string_view message) const {
  const auto write = [&](const char* data, std::size_t size) { return write_some(data, size); };
  const std::uint64_t size = message.size();
  return transfer_all(reinterpret_cast<const char*>(&size), sizeof size, write) &&
         transfer_all(message.data(), message.size(), write);
}

std::optional<std::string> Channel::receive() const {
  const auto read = [&](char* data, std::size_t size) { return read_some(data, size); };
  std::uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, read)) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer_all(message.data(), message.size(), read)) return std::nullopt;
  return message;
}

}  // namespace dispatchprobe::platform
