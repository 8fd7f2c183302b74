// Lists the problems in a trace, and fails if there are any.
#include <dispatchprobe/dispatchprobe.hpp>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: list_problems TRACE\n";
    return 2;
  }
  try {
    const dispatchprobe::v1::Report report = dispatchprobe::v1::analyze(argv[1]);
    int problems = 0;
    for (const auto& finding : report.findings) {
      if (finding.level != "problem") continue;
      std::cout << finding.code << ": " << finding.summary << '\n';
      ++problems;
    }
    return problems == 0 ? 0 : 1;
  } catch (const dispatchprobe::v1::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
