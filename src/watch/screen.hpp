#pragma once

#include <memory>
#include <string>

#include "watch/view.hpp"

namespace dispatchprobe::watch {

enum class Key { none, quit, up, down, next_process, capture, resize };

// The whole terminal, which is given back as it was when this is destroyed.
class Screen {
 public:
  // Null where it cannot be had, and then `why_not` says so in a sentence.
  static std::unique_ptr<Screen> open(std::string& why_not);

  virtual ~Screen() = default;

  virtual void draw(View& view) = 0;
  virtual Key next_key() = 0;  // never waits
};

}  // namespace dispatchprobe::watch
