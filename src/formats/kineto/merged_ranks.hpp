#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "formats/kineto/event.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Tells apart the processes of a file into which several ranks' traces were merged. Their correlation ids collide,
// and a GPU's events do not name their process, so the file is surveyed once and then read again.
//
//   {"cat": "cuda_runtime", "pid": "[TP01] 101"}    a host, with the label that the merging tool gave it, if any
//   {"cat": "kernel",       "pid": "[TP01] 1"}      a lane: one GPU, as one process saw it
class MergedRanks {
 public:
  void survey(const KinetoEvent& event);

  // Ends the survey. False where the file is of one process after all.
  bool settle();

  // Sets the event's process and device. Takes the events in the survey's order.
  void place(KinetoEvent& event);

  // Gives a trace of placed events its processes' ids and names, and its GPUs.
  void describe(Trace& trace) const;

 private:
  using Key = std::tuple<std::string, std::uint64_t, std::uint64_t>;  // label, pid and, for a lane, device
  using Starts = std::map<std::uint64_t, Nanos>;                      // of the first few, by correlation id

  struct Host {
    std::string label;
    std::uint64_t pid = 0;
    Starts calls;
  };

  struct Lane {
    std::string label;
    Starts operations;
    std::map<Index, std::uint64_t> events_after;  // how many of its events follow one of each host
    std::optional<Index> host;                    // none: hosts share its ids, and the file's order tells them apart
  };

  Index host_of(const KinetoEvent& event);
  Lane* lane_of(const KinetoEvent& event);
  std::vector<Index> candidates_for(const Lane& lane) const;
  bool is_shared(const Lane& lane) const;
  int device_for(Index host, int device);

  std::map<Key, Index, std::less<>> host_places_;
  std::vector<Host> hosts_;
  std::map<Key, Lane, std::less<>> lanes_;
  std::map<std::pair<Index, int>, int> devices_;  // a host's own number for a GPU, and the trace's
  Index latest_host_ = 0;
  std::size_t changes_of_host_ = 0;
};

}  // namespace dispatchprobe::formats
