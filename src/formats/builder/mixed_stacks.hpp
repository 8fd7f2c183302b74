#pragma once

#include <map>
#include <utility>

#include "model/trace.hpp"

namespace dispatchprobe {

// With --stacks, a Python program has two stacks for one moment. This makes one of them: the native frames down to
// the interpreter, and then the Python ones.
class StackJoiner {
 public:
  explicit StackJoiner(Trace& trace) : trace_(trace) {}

  // Gives `later` unless one is native and the other Python. `earlier` may be no_index.
  Index join(Index earlier, Index later);

 private:
  Trace& trace_;
  std::map<std::pair<Index, Index>, Index> joined_;
};

// Joins each native sample to the Python sample just before it on its thread.
void join_samples(Trace& trace);

}  // namespace dispatchprobe
