#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/cupti.hpp"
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
  Nanos last_ignored_call = 0;        // its end
};

// Turns CUPTI's activity records into ours. It reads the oldest layout of each, since later ones only append.
class Translator {
 public:
  Translator(const Cupti& cupti, store::Writer& writer);

  void translate(std::span<std::uint8_t> records);

  // Leaves out the calls that this thread makes: it is one of ours.
  void ignore_thread(std::int64_t thread) { ignored_thread_ = thread; }

  const Sightings& sightings() const { return sightings_; }

 private:
  struct KnownCall {
    NameId name = no_name;
    bool submits = false;
    bool launches = false;
  };
  using Placement = std::function<void(int device)>;

  void translate(const CUpti_Activity& record);
  void add_kernel(const CUpti_ActivityKernel9& kernel);
  void add_copy(const CUpti_Activity& record);
  void add_memset(const CUpti_ActivityMemset4& fill);
  void add_graph(const CUpti_ActivityGraphTrace2& graph);
  void add_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain domain);
  void add_synchronization(const CUpti_ActivitySynchronization2& sync);
  void add_event(const CUpti_ActivityCudaEvent2& event);
  void add_stream(const CUpti_ActivityStream& stream);
  void add_context(const CUpti_ActivityContext3& context);
  void add_device(const CUpti_ActivityDevice5& device);
  void add_overhead(const CUpti_ActivityOverhead3& overhead);
  void add_allocation(const CUpti_ActivityMemory4& memory);

  template <typename Activity>
  OperationRecord operation_of(const Activity& activity, OperationKind kind);
  template <typename Copy>
  OperationRecord copy_of(const Copy& copy);

  void add_detail(CallDetailRecord detail, std::uint32_t context, std::uint32_t stream);
  void once_device_is_known(std::uint32_t context, Placement place);
  void learn_device(std::uint32_t context, std::uint32_t device);
  NameId kernel_name(const char* symbol);

  const Cupti& cupti_;
  store::Writer& writer_;
  std::int64_t process_;
  std::int64_t ignored_thread_ = 0;
  Sightings sightings_;
  std::map<std::string, NameId, std::less<>> kernel_names_;  // by mangled name
  std::unordered_map<std::uint64_t, KnownCall> calls_;       // by domain and callback id
  std::unordered_map<std::uint32_t, int> context_devices_;
  std::multimap<std::uint32_t, Placement> unplaced_;  // by context
  std::set<std::uint32_t> legacy_streams_;
};

}  // namespace dispatchprobe::record
