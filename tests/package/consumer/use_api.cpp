// Passes a path, a report and an exception across the boundary of the installed library.
#include <dispatchprobe/dispatchprobe.hpp>

#include <cstdio>
#include <exception>

namespace {

bool refuses_an_absent_file() {
  try {
    dispatchprobe::v1::analyze("absent.json");
  } catch (const dispatchprobe::v1::Error& error) {
    return std::string(error.what()).find("absent.json") != std::string::npos;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || !refuses_an_absent_file()) return 1;
  // Two C++ runtimes that each counted for themselves would leave this at -1.
  if (std::uncaught_exceptions() != 0) return 2;
  std::printf("busy for %s ns\n", std::to_string(dispatchprobe::v1::analyze(argv[1]).totals.busy_ns).c_str());
}
