// As much of POSIX's regex.h as GoogleTest uses. Without it, GoogleTest on Windows has a smaller pattern language.
#pragma once

struct regex_t {
  void* compiled;
};
struct regmatch_t {};

inline constexpr int REG_EXTENDED = 1;

int regcomp(regex_t* regex, const char* pattern, int flags);
int regexec(const regex_t* regex, const char* text, int matches, regmatch_t* match, int flags);
void regfree(regex_t* regex);
