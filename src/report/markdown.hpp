#pragma once

#include <string>

#include "report/outline.hpp"

namespace dispatchprobe::report {

// GitHub's Markdown, for a pull request. No text can become markup, a link or a mention: a word that might is set as
// code.
std::string markdown_of(const Outline& outline);

}  // namespace dispatchprobe::report
