#include "record/collector.hpp"

#include <fmt/core.h>

#include <chrono>
#include <limits>
#include <thread>
#include <utility>

#include "base/text.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::record {
namespace {

// CUPTI writes a record in well under a microsecond.
constexpr std::chrono::milliseconds time_to_finish_writing(1);
constexpr std::chrono::milliseconds draining_period(5);

std::uint64_t count_records(const Cupti& cupti, std::span<std::uint8_t> records) {
  std::uint64_t count = 0;
  CUpti_Activity* record = nullptr;
  while (cupti.next_record(records.data(), records.size(), &record) == CUPTI_SUCCESS) ++count;
  return count;
}

}  // namespace

Collector::Collector(const Cupti& cupti, const std::filesystem::path& file, bool paced_buffers,
                     Spool::FailureHandler on_write_failure)
    : cupti_(cupti),
      process_{.id = platform::process_id(), .name = platform::executable_path().filename().string()},
      sizes_(cupti),
      spool_(file, std::move(on_write_failure),
             [this](store::Writer& writer) { writer.name_process(process_.id, process_.name); }) {
  BufferDesk::get().serve([this](const BufferDesk::Returned& returned) { receive(returned); }, paced_buffers);
}

Collector::~Collector() { BufferDesk::get().serve({}); }

void Collector::post(Spool::Job job, std::size_t bytes) {
  if (!spool_.post(std::move(job), bytes)) ++lost_records_;
}

void Collector::post(Job job) {
  post([this, job = std::move(job)](store::Writer& writer) { job(writer, translator(writer)); });
}

Translator& Collector::translator(store::Writer& writer) {
  if (!translator_) translator_.emplace(cupti_, writer);
  return *translator_;
}

void Collector::receive(const BufferDesk::Returned& returned) noexcept {
  std::size_t dropped = 0;
  cupti_.dropped_records(returned.context, returned.stream, &dropped);
  dropped_records_ += dropped;
  const auto translate = [this, returned](store::Writer& writer) {
    returned.buffer->take_rest(returned.filled, cupti_, translator(writer));
  };
  const auto is_queued = [&] {
    try {
      return spool_.post(translate, returned.buffer->bytes().size());
    } catch (...) {
      return false;  // memory has run out, and the caller is CUPTI
    }
  };
  if (returned.filled > 0 && !is_queued())
    lost_records_ += count_records(cupti_, returned.buffer->bytes().first(returned.filled));
}

// The buffers are listed here, so that none of them has been translated whole by an earlier job.
void Collector::read_lent_buffers(store::Writer& writer) {
  std::vector<std::pair<std::shared_ptr<LentBuffer>, std::vector<LentBuffer::Sighting>>> news;
  for (const auto& buffer : BufferDesk::get().lent()) {
    if (auto sightings = buffer->look(sizes_); !sightings.empty()) news.emplace_back(buffer, std::move(sightings));
  }
  if (!news.empty()) std::this_thread::sleep_for(time_to_finish_writing);
  for (const auto& [buffer, sightings] : news) buffer->take(sightings, translator(writer));
  if (translator(writer).awaits_any_up_to(std::numeric_limits<std::uint64_t>::max()))
    writer.add(ProgressRecord{.time = cupti_.now(), .process = process_.id});
}

void Collector::fetch_from_gpu() {
  if (!cupti_failed_) cupti_.flush(0);
}

void Collector::save(const Job& then) {
  fetch_from_gpu();
  spool_.run_now([&](store::Writer& writer) {
    if (!cupti_failed_) read_lent_buffers(writer);
    write_losses(writer);
    if (then) then(writer, translator(writer));
  });
}

void Collector::drain(const std::function<bool()>& may_wait) {
  std::optional<std::uint64_t> last_under_way;
  const auto any_under_way = [&] {
    bool found = false;
    save([&](store::Writer& /*writer*/, Translator& seen) {
      if (!last_under_way) last_under_way = seen.last_pending_id();
      found = seen.awaits_any_up_to(*last_under_way);
    });
    return found;
  };
  while (any_under_way() && !cupti_failed_ && may_wait()) std::this_thread::sleep_for(draining_period);
  if (!cupti_failed_) cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void Collector::seal(const Job& last) {
  spool_.run_now([&](store::Writer& writer) {
    write_last(writer, last);
    writer.end_part();
  });
}

void Collector::resume() { spool_.run_now(&store::Writer::resume_part); }

std::optional<std::string> Collector::close(const Job& last) {
  BufferDesk::get().serve({});
  return spool_.close([&](store::Writer& writer) { write_last(writer, last); });
}

void Collector::write_last(store::Writer& writer, const Job& last) {
  if (last) last(writer, translator(writer));
  write_losses(writer);
  const Sightings& seen = translator(writer).sightings();
  if (seen.run_launches == 0 || seen.has_kernels) return;
  report_loss(writer, seen.operations == 0
                          ? fmt::format("launched kernels, but CUPTI ({}) recorded none. {}", cupti_.file.string(),
                                        cupti_.advice_for_unknown_gpu())
                          : "lost its kernels: CUPTI's records of them were switched off, and did not come on again. "
                            "Start it anew, with 'trace --every-step'.");
}

void Collector::report_loss(store::Writer& writer, std::string_view what) const {
  writer.report_loss(fmt::format("Process {} {}", describe_process(process_.id, process_.name), what));
}

void Collector::write_losses(store::Writer& writer) {
  const auto count = [&](std::atomic<std::uint64_t>& records, std::string_view why) {
    const std::uint64_t lost = records.exchange(0);
    if (lost == 0) return;
    writer.count_skipped(lost);
    report_loss(writer, fmt::format("lost records, so some gaps are not real: {}", why));
  };
  count(lost_records_, "they came faster than they could be stored. Record to a faster disk, or leave a core free.");
  count(dropped_records_,
        "CUPTI had no room for them. Record less with --duration, or with --graphs whole if it uses graphs.");
  const std::string& fault = translator(writer).sightings().gpu_fault;
  if (fault.empty() || std::exchange(fault_reported_, true)) return;
  report_loss(writer, fmt::format("met a GPU fault ({}), after which CUPTI gives no times. Find the kernel at fault "
                                  "with compute-sanitizer.",
                                  fault));
}

}  // namespace dispatchprobe::record
