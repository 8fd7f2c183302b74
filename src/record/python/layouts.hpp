#pragma once

#include <array>
#include <cstdint>

// Where CPython keeps what we read, on 64-bit Linux with the GIL: offsetof in each release's headers. A bug-fix
// release never moves these. scripts/python-check runs every row against the real interpreter.
namespace dispatchprobe::record::python {

using Offset = std::uint16_t;
inline constexpr Offset absent = 0xFFFF;

struct Layout {
  int minor = 0;
  struct {
    Offset frame;      // the innermost, or the _PyCFrame that points to it
    Offset in_cframe;  // that pointer
    Offset native_id;
  } thread;
  struct {
    Offset code;
    Offset previous;
    Offset instruction;  // a pointer; in 3.10 an int that counts code units
    Offset owner;
  } frame;
  struct {
    Offset file;
    Offset name;  // qualified, from 3.11
    Offset line_table;
    Offset first_line;
    Offset instructions;
  } code;
  struct {
    Offset ascii;  // where the characters begin
    Offset other;
  } text;
};

inline constexpr std::array layouts{
    Layout{10, {24, absent, absent}, {32, 24, 96, absent}, {104, 112, 120, 40, absent}, {48, 72}},
    Layout{11, {56, 8, 160}, {32, 48, 56, 69}, {112, 128, 136, 72, 184}, {48, 72}},
    Layout{12, {56, 0, 144}, {0, 8, 56, 70}, {112, 128, 136, 68, 192}, {40, 56}},
    Layout{13, {72, absent, 160}, {0, 8, 56, 70}, {112, 128, 136, 68, 200}, {40, 56}},
    Layout{14, {72, absent, 160}, {0, 8, 56, 74}, {112, 128, 136, 68, 208}, {40, 56}},
};

// The same in all of them.
inline constexpr Offset object_type = 8;
inline constexpr Offset object_length = 16;
inline constexpr Offset bytes_data = 32;
inline constexpr Offset text_state = 32;
inline constexpr Offset next_thread = 8;
inline constexpr std::uint8_t first_shim_owner = 3;  // such a frame marks an entry from C, and runs no code
inline constexpr std::uintptr_t reference_tags = 3;  // from 3.14, in the low bits of a frame's pointer to its code

}  // namespace dispatchprobe::record::python
