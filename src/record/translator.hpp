#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/cupti.hpp"
#include "record/local_memory.hpp"
#include "store/writer.hpp"

namespace dispatchprobe::record {

// What the records have shown so far, beside what goes into the file.
struct Sightings {
  std::set<std::int64_t> submitting_threads;
  std::map<int, std::string> gpu_uuids;  // by device, as NVML spells them
  std::set<int> used_devices;            // those with a context
  std::map<int, double> allocated_bytes;
  std::uint64_t operations = 0;
  std::uint64_t launches = 0;
  std::uint64_t driver_launches = 0;  // those of them that did not go through the runtime
  std::uint64_t run_launches = 0;     // those of them that should have a kernel's record
  bool has_kernels = false;           // since those began
  std::uint64_t loads = 0;            // of modules
  std::uint64_t graph_calls = 0;      // captures and launches
  Nanos busy_time = 0;                // the sum of the operations' times
  Nanos last_ignored_call = 0;        // its end
  std::string gpu_fault;              // the first call to meet one, and its error
};

// Turns CUPTI's activity records into ours. It reads the oldest layout of each, since later ones only append.
class Translator {
 public:
  Translator(const Cupti& cupti, store::Writer& writer);

  // `pending_id` is what note_unfinished returned for this record, or 0.
  void translate(const CUpti_Activity& record, std::uint64_t pending_id);

  // Stores what is known of an operation that has no GPU times yet. Returns 0 for any other record.
  std::uint64_t note_unfinished(const CUpti_Activity& record, CUpti_ActivityKind kind);

  std::uint64_t last_pending_id() const { return last_pending_id_; }
  bool awaits_any_up_to(std::uint64_t id) const { return !awaited_.empty() && *awaited_.begin() <= id; }

  // Leaves out the calls that begin later.
  void end_capture(Nanos time);

  // GPU records were off until then.
  void expect_kernels_from(Nanos time);

  // Leaves out the calls that this thread makes: it is one of ours.
  void ignore_thread(std::int64_t thread) { ignored_thread_ = thread; }

  LocalMemory& local_memory() { return local_memory_; }

  const Sightings& sightings() const { return sightings_; }

 private:
  struct KnownCall {
    NameId name = no_name;
    CallKind kind = CallKind::other;
    bool begins_capture = false;
  };
  struct KnownStream {
    StreamRole role = StreamRole::unknown;
    int priority = 0;
    std::optional<std::uint32_t> context;  // as its work gives it: a green context's streams name the parent
  };
  using Placement = std::function<void(int device)>;

  std::optional<OperationRecord> operation_in(const CUpti_Activity& record, CUpti_ActivityKind kind);
  OperationRecord kernel_of(const CUpti_ActivityKernel9& kernel);
  OperationRecord batch_of(const CUpti_ActivityMemcpy6& copy);
  OperationRecord memset_of(const CUpti_ActivityMemset4& fill);
  OperationRecord graph_of(const CUpti_ActivityGraphTrace2& graph);
  std::uint64_t add_pending(OperationRecord record);
  void add_operation(const OperationRecord& record, std::uint64_t pending_id);
  void count_stream_capture(bool begins);
  void add_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain domain);
  void add_synchronization(const CUpti_ActivitySynchronization2& sync);
  void add_event(const CUpti_ActivityCudaEvent2& event);
  void add_stream(const CUpti_ActivityStream& stream);
  void add_context(const CUpti_ActivityContext3& context);
  void add_device(const CUpti_ActivityDevice5& device);
  void add_overhead(const CUpti_ActivityOverhead3& overhead);
  void add_paging(const CUpti_ActivityUnifiedMemoryCounter2& counter);
  void add_allocation(const CUpti_ActivityMemory4& memory);

  template <typename Activity>
  OperationRecord operation_of(const Activity& activity, OperationKind kind);
  template <typename Copy>
  OperationRecord copy_of(const Copy& copy);

  void add_detail(CallDetailRecord detail, std::uint32_t context, std::uint32_t stream);
  void once_device_is_known(std::uint32_t context, Placement place);
  void describe_stream(const StreamKey& key);
  void learn_device(std::uint32_t context, std::uint32_t device);
  NameId kernel_name(const char* symbol);

  const Cupti& cupti_;
  store::Writer& writer_;
  std::int64_t process_;
  std::int64_t ignored_thread_ = 0;
  Nanos kernels_expected_from_ = 0;
  Sightings sightings_;
  LocalMemory local_memory_;
  std::map<std::string, NameId, std::less<>> kernel_names_;  // by mangled name
  std::unordered_map<std::uint64_t, KnownCall> calls_;       // by domain and callback id
  std::unordered_map<std::uint32_t, int> context_devices_;
  std::multimap<std::uint32_t, Placement> unplaced_;  // by context
  std::set<std::uint32_t> legacy_streams_;
  std::unordered_map<std::uint32_t, int> green_context_sms_;
  std::map<StreamKey, KnownStream> streams_;
  std::uint64_t last_pending_id_ = 0;
  std::set<std::uint64_t> awaited_;  // the pending ids whose records CUPTI still has
  std::optional<Nanos> capture_end_;
  int open_stream_captures_ = 0;
};

}  // namespace dispatchprobe::record
