#include "record/local_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

// A cubin is a 64-bit ELF file. Its section .nv.info is a list of attributes, as `cuobjdump -elf` prints them:
//   04 11 0800 24000000 e8010000    a format, the attribute, its length, then a function's symbol and the value
namespace dispatchprobe::record {
namespace {

constexpr std::uint8_t sized_format = 0x04;  // in any other, the length's two bytes are the value
constexpr std::uint8_t frame_size_attribute = 0x11;
constexpr std::uint8_t register_count_attribute = 0x2F;

std::string_view bytes_from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

// Bytes past the end count as 0.
template <typename Number>
Number number_at(std::string_view bytes, std::uint64_t offset) {
  Number number = 0;
  bytes_from(bytes, offset).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::string_view text_at(std::string_view texts, std::uint64_t offset) {
  const std::string_view rest = bytes_from(texts, offset);
  return rest.substr(0, rest.find('\0'));
}

struct ElfSection {
  std::uint32_t name = 0;
  std::string_view content;
  std::uint32_t link = 0;  // for .nv.info its symbols, and for those their names
};

ElfSection section_at(std::string_view elf, std::uint64_t index) {
  constexpr std::uint64_t header_bytes = 64;
  const std::string_view header = bytes_from(bytes_from(elf, number_at<std::uint64_t>(elf, 40)), index * header_bytes);
  return {number_at<std::uint32_t>(header, 0),
          bytes_from(elf, number_at<std::uint64_t>(header, 24)).substr(0, number_at<std::uint64_t>(header, 32)),
          number_at<std::uint32_t>(header, 40)};
}

ElfSection section_named(std::string_view elf, std::string_view name) {
  const std::string_view names = section_at(elf, number_at<std::uint16_t>(elf, 62)).content;
  for (std::uint64_t index = 1; index < number_at<std::uint16_t>(elf, 60); ++index) {
    if (const ElfSection section = section_at(elf, index); text_at(names, section.name) == name) return section;
  }
  return {};
}

}  // namespace

std::vector<CompiledFunction> functions_in_cubin(std::string_view cubin) {
  constexpr std::uint64_t symbol_bytes = 24;
  if (!cubin.starts_with("\177ELF\2\1")) return {};
  const ElfSection attributes = section_named(cubin, ".nv.info");
  std::map<std::uint32_t, CompiledFunction> by_symbol;
  for (std::string_view rest = attributes.content; !rest.empty();) {
    const auto attribute = number_at<std::uint8_t>(rest, 1);
    const std::uint64_t length =
        number_at<std::uint8_t>(rest, 0) == sized_format ? number_at<std::uint16_t>(rest, 2) : 0;
    if (length == 8 && (attribute == frame_size_attribute || attribute == register_count_attribute)) {
      CompiledFunction& function = by_symbol[number_at<std::uint32_t>(rest, 4)];
      (attribute == frame_size_attribute ? function.frame_bytes : function.registers) =
          number_at<std::uint32_t>(rest, 8);
    }
    rest = bytes_from(rest, 4 + length);
  }
  const ElfSection symbols = section_at(cubin, attributes.link);
  const std::string_view names = section_at(cubin, symbols.link).content;
  std::vector<CompiledFunction> functions;
  for (auto& [symbol, function] : by_symbol) {
    const std::string_view name = text_at(names, number_at<std::uint32_t>(symbols.content, symbol * symbol_bytes));
    function.name_hash = std::hash<std::string_view>{}(name);
    if (!name.empty()) functions.push_back(function);
  }
  return functions;
}

void LocalMemory::learn(const std::vector<CompiledFunction>& functions) {
  constexpr std::size_t most_functions = 1 << 18;  // some 12 MB
  for (const CompiledFunction& function : functions) {
    const auto [first, last] = functions_.equal_range(function.name_hash);
    const auto same =
        std::find_if(first, last, [&](const auto& known) { return known.second.registers == function.registers; });
    if (same != last) {
      same->second.frame_bytes = std::min(same->second.frame_bytes, function.frame_bytes);
    } else if (functions_.size() < most_functions) {
      functions_.emplace(function.name_hash, function);
    }
  }
}

std::optional<std::uint32_t> LocalMemory::bytes_of(std::string_view mangled_name, std::uint32_t registers) const {
  // A launch takes at least 16 registers, and may round up, so the nearest count decides.
  const auto distance = [&](const auto& entry) { return std::abs(std::int64_t{entry.second.registers} - registers); };
  const auto [first, last] = functions_.equal_range(std::hash<std::string_view>{}(mangled_name));
  if (first == last) return std::nullopt;
  return std::ranges::min_element(first, last, {}, distance)->second.frame_bytes;
}

}  // namespace dispatchprobe::record
