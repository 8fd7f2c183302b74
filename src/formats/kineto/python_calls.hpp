#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/kineto/event.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// The Python calls that with_stack=True records. They give a function's first line, and not the one that it was at.
class PythonCalls {
 public:
  void add(const KinetoEvent& event);

  // Gives a finished trace the stack of each CUDA call, and samples of its threads.
  void give_stacks_to(Trace& trace) &&;

  struct Function {
    std::string name;
    std::string file;  // empty for a built-in
    std::uint32_t line = 0;
  };
  struct Activation {
    Nanos start = 0;
    Nanos end = 0;
    Index function = 0;
  };

 private:
  std::map<std::string, Index, std::less<>> ids_;
  std::vector<Function> functions_;
  std::map<std::int64_t, std::vector<Activation>> by_thread_;
};

}  // namespace dispatchprobe::formats
