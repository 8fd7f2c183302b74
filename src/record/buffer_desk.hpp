#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "record/lent_buffer.hpp"

namespace dispatchprobe::record {

// Lends buffers to CUPTI and takes them back. CUPTI's callbacks carry no pointer of ours, and come even after a
// session and while the process exits, so there is one desk, which is never destroyed.
class BufferDesk {
 public:
  struct Returned {
    std::shared_ptr<LentBuffer> buffer;
    std::size_t filled = 0;
    CUcontext context = nullptr;
    std::uint32_t stream = 0;
  };
  using Receiver = std::function<void(const Returned&)>;  // must not throw

  static BufferDesk& get();

  // With no receiver, buffers are still lent, and their records thrown away: declining crashes CUPTI before 12.9.
  // Buffers that are not paced are large, and so asked for seldom.
  void serve(Receiver receiver, bool paced = true);

  std::vector<std::shared_ptr<LentBuffer>> lent();
  void stock_up() { pool_.stock_up(); }

  static void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) noexcept;
  static void CUPTIAPI take_back(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                                 std::size_t filled) noexcept;

 private:
  std::mutex mutex_;
  BufferPool pool_;
  std::map<const std::uint8_t*, std::shared_ptr<LentBuffer>> lent_;
  Receiver receiver_;
  bool paced_ = true;
};

}  // namespace dispatchprobe::record
