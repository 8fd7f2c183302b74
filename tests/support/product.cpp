#include "support/product.hpp"

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit " << outcome.status << "\n--- output\n" << outcome.output << "--- errors\n" << outcome.errors;
}

std::filesystem::path product_path() {
  const std::filesystem::path own = platform::executable_path();
  return (own.parent_path() / "dispatchprobe").replace_extension(own.extension());
}

Outcome run_program(platform::Command command) {
  const platform::TemporaryFolder folder;
  command.environment.try_emplace("LC_ALL", "C.UTF-8");  // or reports would be spelt in ASCII
  command.output_file = folder.path() / "output";
  command.error_file = folder.path() / "errors";
  const int status = platform::ChildProcess(command).wait();
  return {status, read_file(command.output_file), read_file(command.error_file)};
}

Outcome run_product(const std::vector<std::string>& arguments, const std::map<std::string, std::string>& environment) {
  return run_program({.program = product_path(), .arguments = arguments, .environment = environment});
}

}  // namespace dispatchprobe::test
