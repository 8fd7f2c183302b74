#pragma once

#include <cstdio>
#include <string_view>

namespace dispatchprobe::platform {

// Once, first thing in main. From then on, what is written to the standard streams is UTF-8 and arrives unchanged.
void prepare_standard_streams();

// Writes and flushes. A reader that has left, as `head` does, is no failure: the command may have files still to write.
// False if the text did not arrive, for whatever reason.
bool write_to_willing_reader(std::FILE* stream, std::string_view text);

bool is_terminal(std::FILE* stream);

// Only on a terminal that can show it, and never under NO_COLOR.
bool wants_colour(std::FILE* stream);

// By the locale. A Windows console is switched to UTF-8, so it always does.
bool shows_utf8();

// Columns, or 0 where the stream is no terminal.
int terminal_width(std::FILE* stream);

}  // namespace dispatchprobe::platform
