#include <regex.h>

#include <regex>

int regcomp(regex_t* regex, const char* pattern, int /*flags*/) {
  regex->compiled = new std::regex(pattern, std::regex::extended | std::regex::nosubs);
  return 0;
}

int regexec(const regex_t* regex, const char* text, int /*matches*/, regmatch_t* /*match*/, int /*flags*/) {
  return std::regex_search(text, *static_cast<const std::regex*>(regex->compiled)) ? 0 : 1;
}

void regfree(regex_t* regex) { delete static_cast<std::regex*>(regex->compiled); }
