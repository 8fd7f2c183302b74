#include "watch/screen.hpp"

namespace dispatchprobe::watch {

std::unique_ptr<Screen> Screen::open(std::string& why_not) {
  why_not = "The Windows build has no full screen.";
  return nullptr;
}

}  // namespace dispatchprobe::watch
