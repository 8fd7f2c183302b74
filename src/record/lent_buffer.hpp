#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "record/buffer_pool.hpp"
#include "record/translator.hpp"

namespace dispatchprobe::record {

// The size of each kind of record in the loaded CUPTI, which only stepping over one reveals.
class RecordSizes {
 public:
  explicit RecordSizes(const Cupti& cupti) : cupti_(cupti) {}

  std::size_t of(std::uint32_t kind);  // 0 for a kind that it does not know

 private:
  const Cupti& cupti_;
  std::map<std::uint32_t, std::size_t> known_;
};

// A buffer that CUPTI fills. CUPTI keeps it while any record in it is unfinished, which for a hung kernel is for
// ever, and a forced flush would cost every running kernel its times. So records are also read where they lie, and
// each is translated once. Nothing is ever written there. Use it on the spool's thread.
class LentBuffer {
 public:
  struct Sighting {
    std::size_t offset = 0;
    std::size_t end = 0;
    std::uint32_t kind = 0;
    bool finished = false;
  };

  LentBuffer(BufferPool& pool, std::size_t size) : pool_(pool), bytes_(pool.take(size)) {}
  ~LentBuffer() { pool_.give_back(bytes_); }
  LentBuffer(const LentBuffer&) = delete;
  LentBuffer& operator=(const LentBuffer&) = delete;

  BufferPool::Buffer bytes() const { return bytes_; }

  // The records that are new, or newly finished. Leave a moment before taking them: one may be half written.
  std::vector<Sighting> look(RecordSizes& sizes);
  void take(const std::vector<Sighting>& sightings, Translator& translator);

  // Once CUPTI has returned it.
  void take_rest(std::size_t filled, const Cupti& cupti, Translator& translator);

 private:
  std::uint32_t kind_at(std::size_t offset) const;
  bool is_still_ours();

  BufferPool& pool_;
  BufferPool::Buffer bytes_;
  std::size_t seen_ = 0;                          // the records before this offset
  std::map<std::size_t, std::uint64_t> waiting_;  // those of them that were unfinished: their pending ids, by offset
  std::uint32_t first_kind_ = 0;
};

}  // namespace dispatchprobe::record
