#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "record/python/interpreter.hpp"
#include "record/python/source_files.hpp"
#include "store/writer.hpp"

namespace dispatchprobe::record::python {

// What a thread's stack was found to be.
struct KnownStack {
  Index id = no_index;           // as it is stored; none if it has no frame to show
  bool is_own = false;           // some frame is in the user's own files
  bool began_in_python = false;  // and not in a library's native thread, which called into Python
  bool awaits_backward = false;  // it has handed a backward pass to PyTorch's engine

  bool stands_alone() const { return is_own || began_in_python; }
};

// Gives each distinct stack an id, and stores it once. Any thread may use it.
class StackTable {
 public:
  StackTable(const Interpreter& interpreter, std::int64_t process) : interpreter_(interpreter), process_(process) {}

  // The calling thread's. Once a stack is known this takes no system call and no memory. Nothing if the interpreter
  // is not laid out as its version says.
  std::optional<KnownStack> of_own_thread(Address thread);

  // Nothing if it changed too much while it was read.
  std::optional<KnownStack> of_other_thread(Address thread);

  // Other threads' stacks are recognised by addresses alone, which saves a system call a frame. Call this often
  // enough that few of those addresses are used again meanwhile.
  void forget_addresses();

  // Stores the new stacks, with their source. For the spool's thread.
  void write(store::Writer& writer);

 private:
  using Place = std::shared_ptr<const CodePlace>;
  using Stacks = std::unordered_map<std::uint64_t, KnownStack>;
  struct NewStack {
    Index id = 0;
    std::vector<Place> places;
    std::string callee;
  };

  std::optional<KnownStack> find(const Stacks& stacks, std::uint64_t key);
  std::optional<KnownStack> learn(Stacks& stacks, std::uint64_t key, CheckedMemory& memory,
                                  const std::vector<RawFrame>& frames);
  Place place_of(CheckedMemory& memory, const RawFrame& frame);
  KnownStack classify(const std::vector<Place>& places);

  const Interpreter& interpreter_;
  std::int64_t process_;
  std::atomic<bool> layout_is_proven_ = false;

  std::mutex mutex_;  // never held over a system call
  Stacks by_identity_;
  Stacks by_addresses_;
  std::unordered_map<std::uint64_t, Place> places_;
  std::unordered_map<std::uint64_t, Index> ids_;  // by a hash of what is stored
  std::vector<NewStack> unwritten_;

  SourceFiles sources_;
};

}  // namespace dispatchprobe::record::python
