#include "record/lent_buffer.hpp"

#include <atomic>

#include "platform/guest.hpp"

namespace dispatchprobe::record {
namespace {

// Set in a record's kind until it is complete. It is undocumented, and seen in CUPTI 12.1 to 13.0. If a release marks
// them another way, the kind is unknown, and the records from there on wait for the buffer's return.
constexpr std::uint32_t unfinished_mark = 0x80000000;
constexpr std::uint32_t kind_limit = 256;
constexpr std::size_t largest_record = 2 * kibibyte;

}  // namespace

std::size_t RecordSizes::of(std::uint32_t kind) {
  if (kind == 0 || kind >= kind_limit) return 0;
  const auto [entry, is_new] = known_.try_emplace(kind, 0);
  if (!is_new) return entry->second;
  // Wherever the first record ends, another of its kind begins.
  std::vector<std::uint64_t> words(2 * largest_record / sizeof(std::uint64_t), kind);
  auto* const first = reinterpret_cast<std::uint8_t*>(words.data());
  auto* record = reinterpret_cast<CUpti_Activity*>(first);
  if (cupti_.next_record(first, 2 * largest_record, &record) == CUPTI_SUCCESS)
    entry->second = static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - first);
  return entry->second;
}

std::uint32_t LentBuffer::kind_at(std::size_t offset) const {
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(&bytes_[offset])).load(std::memory_order_acquire);
}

// A profiler that takes CUPTI over is handed our buffers, and may free them. That unmaps one, or overwrites its start.
bool LentBuffer::is_still_ours() {
  if (bytes_.empty() || !platform::is_mapped(bytes_.data())) return false;
  const std::uint32_t kind = kind_at(0) & ~unfinished_mark;
  if (first_kind_ == 0) first_kind_ = kind;
  return kind == first_kind_;
}

std::vector<LentBuffer::Sighting> LentBuffer::look(RecordSizes& sizes) {
  std::vector<Sighting> sightings;
  if (!is_still_ours()) return sightings;
  for (const auto& [offset, id] : waiting_) {
    if (const std::uint32_t kind = kind_at(offset); (kind & unfinished_mark) == 0)
      sightings.push_back({offset, offset, kind, true});
  }
  for (std::size_t offset = seen_; offset + sizeof(CUpti_Activity) <= bytes_.size();) {
    const std::uint32_t marked = kind_at(offset);
    const std::uint32_t kind = marked & ~unfinished_mark;
    const std::size_t end = offset + sizes.of(kind);
    if (end == offset || end > bytes_.size()) break;
    sightings.push_back({offset, end, kind, marked == kind});
    offset = end;
  }
  return sightings;
}

void LentBuffer::take(const std::vector<Sighting>& sightings, Translator& translator) {
  if (!is_still_ours()) return;
  for (const Sighting& sighting : sightings) {
    const auto& record = *reinterpret_cast<const CUpti_Activity*>(&bytes_[sighting.offset]);
    if (sighting.finished) {
      const auto waited = waiting_.extract(sighting.offset);
      translator.translate(record, waited ? waited.mapped() : 0);
    } else {
      waiting_[sighting.offset] = translator.note_unfinished(record, static_cast<CUpti_ActivityKind>(sighting.kind));
    }
    seen_ = std::max(seen_, sighting.end);
  }
}

void LentBuffer::take_rest(std::size_t filled, const Cupti& cupti, Translator& translator) {
  CUpti_Activity* record = nullptr;
  // A forced flush can leave a call's record half written, past which CUPTI cannot walk.
  while (cupti.next_record(bytes_.data(), filled, &record) == CUPTI_SUCCESS) {
    const auto offset = static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - bytes_.data());
    if (offset >= seen_) {
      translator.translate(*record, 0);
    } else if (const auto waited = waiting_.extract(offset)) {
      translator.translate(*record, waited.mapped());
    }
  }
}

}  // namespace dispatchprobe::record
