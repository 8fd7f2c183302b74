#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>

#include "platform/demangle.hpp"
#include "platform/symbols.hpp"

namespace dispatchprobe::platform {
namespace {

const char* text_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
  return value;
}

std::string inlined_name(Dwarf_Die* entry) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* name = text_attribute(entry, attribute)) return demangled(name);
  }
  return {};
}

std::string source_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = text_attribute(unit, DW_AT_comp_dir);
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal().string();
}

// Adds the scopes below this one that hold the address, innermost first. dwarf_getscopes would not look inside
// namespaces, where Clang puts their functions.
void add_scopes_at(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes) {
  Dwarf_Die child;
  for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const bool holds_address = dwarf_haspc(&child, address) > 0;
    if (holds_address || dwarf_tag(&child) == DW_TAG_namespace) add_scopes_at(&child, address, scopes);
    if (holds_address) scopes.push_back(child);
    if (!scopes.empty()) return;
  }
}

// Moves the last frame's place into each function that is inlined at the address, and adds that function's caller.
void add_inlined_frames(Dwarf_Die* unit, Dwarf_Addr address, std::vector<FrameRecord>& frames) {
  std::vector<Dwarf_Die> scopes;
  add_scopes_at(unit, address, scopes);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (Dwarf_Die& scope : scopes) {
    if (dwarf_tag(&scope) == DW_TAG_subprogram) break;
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    FrameRecord caller = frames.back();
    caller.file = source_path(unit, dwarf_filesrc(files, number_attribute(&scope, DW_AT_call_file), nullptr, nullptr));
    caller.line = static_cast<std::uint32_t>(number_attribute(&scope, DW_AT_call_line));
    frames.back().function = inlined_name(&scope);
    frames.push_back(std::move(caller));
  }
}

}  // namespace

class Symbols::Module {
 public:
  explicit Module(const std::string& path) : session_(dwfl_begin(&callbacks), dwfl_end) {
    std::error_code ignored;
    if (!session_ || !std::filesystem::is_regular_file(path, ignored)) return;
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module_ != nullptr) index_functions();
  }

  std::vector<FrameRecord> frames_at(FrameRecord frame) const {
    if (module_ == nullptr) return {frame};
    const auto after = std::ranges::upper_bound(functions_, frame.address, {}, &Function::start);
    if (after != functions_.begin() && frame.address < std::prev(after)->end) {
      const std::string_view symbol = std::prev(after)->name;
      frame.function = demangled(std::string(symbol.substr(0, symbol.find('@'))).c_str());  // less its version
    }
    Dwarf_Addr bias = 0;
    Dwarf_Die unit;
    if (!find_unit(frame.address, unit, bias)) return {frame};
    int line = 0;
    Dwarf_Line* source = dwarf_getsrc_die(&unit, frame.address - bias);
    if (source == nullptr || dwarf_lineno(source, &line) != 0) return {frame};
    frame.file = source_path(&unit, dwarf_linesrc(source, nullptr, nullptr));
    frame.line = static_cast<std::uint32_t>(line);
    std::vector frames{frame};
    add_inlined_frames(&unit, frame.address - bias, frames);
    return frames;
  }

 private:
  struct Function {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    const char* name = nullptr;
  };

  // elfutils' own look-up scans every symbol, and PyTorch's libraries have hundreds of thousands.
  void index_functions() {
    for (int index = dwfl_module_getsymtab(module_) - 1; index > 0; --index) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
        functions_.push_back({start, start + symbol.st_size, name});
      }
    }
    std::ranges::sort(functions_, {}, &Function::start);
  }

  // By each unit's own ranges, since clang writes no table of them.
  bool find_unit(Dwarf_Addr address, Dwarf_Die& unit, Dwarf_Addr& bias) const {
    Dwarf* debug = dwfl_module_getdwarf(module_, &bias);
    if (debug == nullptr) return false;
    if (dwarf_addrdie(debug, address - bias, &unit) != nullptr) return true;
    for (Dwarf_CU* next = nullptr; dwarf_get_units(debug, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
      if (dwarf_haspc(&unit, address - bias) > 0) return true;
    }
    return false;
  }

  // The standard search would also ask debuginfod's servers.
  static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_build_id_find_debuginfo};

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Function> functions_;
};

Symbols::Symbols() = default;
Symbols::~Symbols() = default;

const std::vector<FrameRecord>& Symbols::frames_at(const FrameRecord& frame) {
  auto& module = modules_[frame.module];
  if (!module) module = std::make_unique<Module>(frame.module);
  const auto [entry, is_new] = known_.try_emplace({module.get(), frame.address});
  if (is_new) entry->second = module->frames_at(frame);
  return entry->second;
}

}  // namespace dispatchprobe::platform
