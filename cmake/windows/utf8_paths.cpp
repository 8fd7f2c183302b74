// libstdc++ 12.2 writes a path's text as UTF-8 but reads it through mbrtowc, in a locale that cannot be UTF-8.
// The linker puts this in mbrtowc's place.
#include <windows.h>

#include <cwchar>
#include <utility>

extern "C" std::size_t __wrap_mbrtowc(wchar_t* to, const char* from, std::size_t size, std::mbstate_t* state) {
  static_assert(sizeof *state == sizeof(int));
  // A character of two units comes out in two calls: one for its first three bytes, and one for its last.
  int& second_unit = *reinterpret_cast<int*>(state);
  if (second_unit != 0) {
    *to = static_cast<wchar_t>(std::exchange(second_unit, 0));
    return 1;
  }
  const auto first = static_cast<unsigned char>(*from);
  const std::size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC0 ? 2 : 1;
  wchar_t units[2] = {};
  if (length > size ||
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, from, static_cast<int>(length), units, 2) == 0) {
    *to = L'\uFFFD';
    return 1;
  }
  *to = units[0];
  second_unit = units[1];
  return first == 0 ? 0 : length == 4 ? 3 : length;
}
