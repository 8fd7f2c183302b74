#include "platform/system.hpp"

#include "base/text.hpp"

namespace dispatchprobe::platform {

Machine describe_host() {
  Machine machine = describe_system();
  machine.settings.emplace();
  for (const std::string_view variable : dispatch_variables) {
    const std::string name(variable);
    if (const auto value = environment_variable(name)) (*machine.settings)[name] = printable(*value);
  }
  return machine;
}

}  // namespace dispatchprobe::platform
