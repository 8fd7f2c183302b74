#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/python/layouts.hpp"
#include "record/python/line_table.hpp"
#include "record/python/memory.hpp"

namespace dispatchprobe::record::python {

// A frame as the interpreter holds it.
struct RawFrame {
  Address code = 0;
  std::int64_t unit = 0;  // the instruction that it is at
};

struct CodePlace {
  std::string function;
  std::string file;
  Position position;
};

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 32);
}

// The CPython in this process. Nothing here takes the GIL, or calls a function that needs it.
class Interpreter {
 public:
  static constexpr std::size_t deepest = 512;  // frames beyond these are left out

  // Nothing in a program that is not Python. `refusal` gets a sentence if it is one whose frames cannot be read.
  static std::optional<Interpreter> find(std::string& refusal);

  // The calling thread's state; 0 if it has none, or once the interpreter has begun to free them.
  Address own_thread() const { return is_initialized_() != 0 ? reinterpret_cast<Address>(own_thread_()) : 0; }

  struct Thread {
    Address state = 0;
    std::int64_t id = 0;  // the system's; 0 where the interpreter does not keep it
  };
  std::vector<Thread> threads() const;  // the newest first

  // Calls `visit` with each RawFrame, innermost first. False if the chain was broken.
  template <typename Memory>
  bool walk(Memory& memory, Address thread, auto visit) const {
    const auto pointer = [&](Address at) { return memory.template read<Address>(at); };
    Address frame = pointer(thread + layout_.thread.frame);
    if (frame != 0 && layout_.thread.in_cframe != absent) frame = pointer(frame + layout_.thread.in_cframe);
    for (std::size_t depth = 0; frame != 0 && depth < deepest; ++depth) {
      const Address code = pointer(frame + layout_.frame.code) & ~reference_tags;
      const Address instruction = frame + layout_.frame.instruction;
      if (layout_.frame.owner == absent) {
        visit(RawFrame{code, memory.template read<std::int32_t>(instruction)});
      } else if (memory.template read<std::uint8_t>(frame + layout_.frame.owner) < first_shim_owner) {
        visit(RawFrame{code, static_cast<std::int64_t>(pointer(instruction) - code - layout_.code.instructions) / 2});
      }
      frame = pointer(frame + layout_.frame.previous);
    }
    return !memory.failed();
  }

  // A freed code object's address is soon used again, and so may those of all its parts be. So the start of its line
  // table counts as well.
  template <typename Memory>
  std::uint64_t identity(Memory& memory, const RawFrame& frame) const {
    const auto word = [&](Address at) { return memory.template read<std::uint64_t>(at); };
    const Address table = word(frame.code + layout_.code.line_table);
    const std::uint64_t length = word(table + object_length);
    // Objects take whole words, so these reads stay within the table's.
    const std::uint64_t content = mixed(word(table + bytes_data), length < 8 ? 0 : word(table + bytes_data + 8) * 3);
    const std::uint64_t parts = frame.code + 3 * word(frame.code + layout_.code.file) +
                                5 * word(frame.code + layout_.code.name) + (length << 48);
    const auto first_line = memory.template read<std::uint32_t>(frame.code + layout_.code.first_line);
    return mixed(content, parts) + mixed(table, static_cast<std::uint64_t>(frame.unit) << 32 | first_line);
  }

  // Nothing if the frame does not hold a sound code object.
  std::optional<CodePlace> describe(CheckedMemory& memory, const RawFrame& frame) const;

 private:
  std::optional<std::string> text_at(CheckedMemory& memory, Address object) const;

  Layout layout_{};
  int (*is_initialized_)() = nullptr;
  void* (*own_thread_)() = nullptr;
  void* (*main_interpreter_)() = nullptr;
  void* (*first_thread_)(void*) = nullptr;
  Address code_type_ = 0;
  Address bytes_type_ = 0;
};

// The sentence for an interpreter that is described in these words, such as "Python 3.9.18".
std::string no_lines_for(std::string_view interpreter);

}  // namespace dispatchprobe::record::python
