#include "record/python/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::record::python {
namespace {

using SymbolFinder = std::function<void*(const char*)>;

// A program that embeds Python may have loaded it privately.
SymbolFinder python_symbols() {
  if (platform::program_symbol("Py_GetVersion") != nullptr) return platform::program_symbol;
  for (const Layout& layout : layouts) {
    if (const auto library = platform::SharedLibrary::already_loaded(fmt::format("libpython3.{}.so.1.0", layout.minor)))
      return [library](const char* name) { return library->symbol(name); };
  }
  return {};
}

// Alphas and betas move fields about.
const Layout* layout_of(std::string_view release) {
  const std::vector<std::string_view> parts = split_list(release, '.');
  if (parts.size() != 3 || parts[0] != "3" || parts[2].find_first_of("ab") != std::string_view::npos) return nullptr;
  const auto found = std::ranges::find(layouts, number_in<int>(parts[1]).value_or(0), &Layout::minor);
  return found == layouts.end() || sizeof(Address) != 8 ? nullptr : &*found;
}

// A byte of a file's name that is not UTF-8 is kept as a lone surrogate, and goes back to what it was.
void append_utf8(std::string& text, std::uint32_t letter) {
  const auto put = [&](std::uint32_t byte) { text += static_cast<char>(byte); };
  if (letter < 0x80 || (letter >= 0xDC80 && letter <= 0xDCFF)) return put(letter & 0xFF);
  const int later = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  put((0xFF80U >> later) | letter >> (6 * later));
  for (int part = later; part-- > 0;) put(0x80 | ((letter >> (6 * part)) & 0x3F));
}

}  // namespace

std::string no_lines_for(std::string_view interpreter) {
  return fmt::format("Python lines are not recorded for {}: they need CPython 3.{} to 3.{} with the GIL, on Linux.",
                     interpreter, layouts.front().minor, layouts.back().minor);
}

std::optional<Interpreter> Interpreter::find(std::string& refusal) {
  const SymbolFinder symbol = python_symbols();
  if (!symbol) {
    const std::string program = lower_case(platform::executable_path().filename().string());
    if (program.starts_with("python") || program.starts_with("pypy")) refusal = no_lines_for("this interpreter");
    return std::nullopt;
  }
  const std::string_view version = reinterpret_cast<const char* (*)()>(symbol("Py_GetVersion"))();
  const std::string_view release = version.substr(0, version.find(' '));
  const bool is_free_threaded = version.find("free-threading") != std::string_view::npos;
  const Layout* layout = is_free_threaded ? nullptr : layout_of(release);

  Interpreter found;
  bool is_whole = layout != nullptr;
  const auto bind = [&]<typename Target>(Target& target, const char* name) {
    void* address = symbol(name);
    is_whole = is_whole && address != nullptr;
    target = reinterpret_cast<Target>(address);
  };
  bind(found.is_initialized_, "Py_IsInitialized");
  bind(found.own_thread_, "PyGILState_GetThisThreadState");
  bind(found.main_interpreter_, "PyInterpreterState_Main");
  bind(found.first_thread_, "PyInterpreterState_ThreadHead");
  bind(found.code_type_, "PyCode_Type");
  bind(found.bytes_type_, "PyBytes_Type");
  if (!is_whole) {
    refusal = no_lines_for(fmt::format("{}Python {}", is_free_threaded ? "free-threaded " : "", release));
    return std::nullopt;
  }
  found.layout_ = *layout;
  return found;
}

std::vector<Interpreter::Thread> Interpreter::threads() const {
  constexpr std::size_t most_threads = 1024;
  std::vector<Thread> threads;
  void* main = is_initialized_() != 0 ? main_interpreter_() : nullptr;
  CheckedMemory memory;
  for (auto state = reinterpret_cast<Address>(main != nullptr ? first_thread_(main) : nullptr);
       state != 0 && threads.size() < most_threads; state = memory.read<Address>(state + next_thread)) {
    const Offset id = layout_.thread.native_id;
    threads.push_back({state, id == absent ? 0 : memory.read<std::int64_t>(state + id)});
  }
  if (memory.failed()) threads.clear();
  return threads;
}

std::optional<std::string> Interpreter::text_at(CheckedMemory& memory, Address object) const {
  constexpr std::size_t longest = 4096;
  const auto length = memory.read<std::uint64_t>(object + object_length);
  const unsigned state = memory.read<std::uint8_t>(object + text_state);
  const std::size_t width = (state >> 2) & 7;
  const bool is_compact = (state & 32) != 0;
  const bool is_ascii = (state & 64) != 0;
  if (width != 1 && width != 2 && width != 4) return std::nullopt;
  if (!is_compact || length > longest) return "<unknown>";  // a subclass of str keeps its characters elsewhere
  std::vector<std::byte> letters(length * width);
  memory.copy(object + (is_ascii ? layout_.text.ascii : layout_.text.other), letters);
  std::string text;
  for (std::size_t at = 0; at < letters.size(); at += width) {
    std::uint32_t letter = 0;
    std::memcpy(&letter, &letters[at], width);
    append_utf8(text, letter);
  }
  return text;
}

std::optional<CodePlace> Interpreter::describe(CheckedMemory& memory, const RawFrame& frame) const {
  constexpr std::uint64_t longest_table = 16 << 20;
  const auto field = [&](Offset offset) { return memory.read<Address>(frame.code + offset); };
  const Address table = field(layout_.code.line_table);
  const Address name = field(layout_.code.name);
  const Address path = field(layout_.code.file);
  const auto first_line = memory.read<std::int32_t>(frame.code + layout_.code.first_line);
  if (field(object_type) != code_type_ || memory.read<Address>(table + object_type) != bytes_type_) return std::nullopt;

  std::string bytes(std::min(memory.read<std::uint64_t>(table + object_length), longest_table), '\0');
  memory.copy(table + bytes_data, std::as_writable_bytes(std::span(bytes)));
  auto function = text_at(memory, name);
  auto file = text_at(memory, path);
  if (!function || !file || memory.failed()) return std::nullopt;
  // A frame that has not begun is before its first instruction.
  const Position position =
      frame.unit < 0 ? Position{std::max(first_line, 0)} : position_in(bytes, layout_.minor, first_line, frame.unit);
  return CodePlace{std::move(*function), std::move(*file), position};
}

}  // namespace dispatchprobe::record::python
