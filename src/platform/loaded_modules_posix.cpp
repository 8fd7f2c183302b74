#include <link.h>

#include <cstring>
#include <span>

#include "platform/loaded_modules.hpp"

namespace dispatchprobe::platform {
namespace {

// Nothing may be allocated while the loader's lock is held. A heap profiler unwinds in every malloc, under a lock of
// its own, and takes the loader's inside that one.
struct ModuleNotes {
  explicit ModuleNotes(std::size_t room) {
    modules.reserve(room);
    names.reserve(256 * room);
    segments.reserve(16 * room);
  }

  static int take(dl_phdr_info* module, std::size_t /*size*/, void* state) {
    ModuleNotes& notes = *static_cast<ModuleNotes*>(state);
    const std::size_t length = std::strlen(module->dlpi_name);
    const auto lacks_room = [](const auto& list, std::size_t more) { return list.size() + more > list.capacity(); };
    if (lacks_room(notes.modules, 1) || lacks_room(notes.names, length) ||
        lacks_room(notes.segments, module->dlpi_phnum))
      return 1;
    notes.modules.push_back({module->dlpi_addr,
                             {notes.names.data() + notes.names.size(), length},
                             {notes.segments.data() + notes.segments.size(), module->dlpi_phnum}});
    notes.names.append(module->dlpi_name, length);
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum))
      notes.segments.push_back({segment.p_type, segment.p_flags, segment.p_vaddr, segment.p_memsz});
    return 0;
  }

  struct Note {
    std::uint64_t base = 0;
    std::string_view name;
    std::span<const LoadedModule::Segment> segments;
  };
  std::vector<Note> modules;
  std::string names;
  std::vector<LoadedModule::Segment> segments;
};

}  // namespace

std::vector<LoadedModule> list_loaded_modules() {
  for (std::size_t room = 128;; room *= 4) {
    ModuleNotes notes(room);
    if (dl_iterate_phdr(ModuleNotes::take, &notes) != 0) continue;
    std::vector<LoadedModule> modules;
    modules.reserve(notes.modules.size());
    for (const auto& [base, name, segments] : notes.modules)
      modules.push_back({std::string(name), base, {segments.begin(), segments.end()}});
    return modules;
  }
}

}  // namespace dispatchprobe::platform
