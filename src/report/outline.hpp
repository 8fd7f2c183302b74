#pragma once

#include <variant>
#include <vector>

#include "report/page.hpp"
#include "report/table.hpp"

namespace dispatchprobe::report {

// What a text report says, before it is laid out for a terminal. Other media take their wording from it.
// Its text is raw: it may come from a user's file.
struct Outline {
  struct Paragraph {
    std::vector<Piece> lead;
    Piece body;  // empty for a bare line
  };
  std::vector<std::variant<Paragraph, Table>> blocks;
};

}  // namespace dispatchprobe::report
