#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "record/session.hpp"

namespace dispatchprobe::record {

// Records where the program makes its calls. Each distinct stack is stored once.
class CallStacks {
 public:
  explicit CallStacks(bool only_allocations);

  bool wanted_for(const ApiFunction& function) const;
  void watch(Session& session, bool on = true) const;

  // On the calling thread, as it enters the call.
  void take(Session& session, const CUpti_CallbackData& call);

 private:
  Index id_of(Session& session, std::vector<std::uintptr_t> addresses);

  bool only_allocations_;
  std::int64_t process_;
  std::mutex mutex_;
  std::map<std::vector<std::uintptr_t>, Index> ids_;
};

}  // namespace dispatchprobe::record
