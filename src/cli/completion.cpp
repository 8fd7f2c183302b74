#include <memory>

#include "cli/choice.hpp"
#include "cli/help/help.hpp"
#include "jobs/output.hpp"

namespace dispatchprobe::cli {
namespace {

enum class Shell { bash, zsh, fish };
constexpr auto enum_names(Shell /*tag*/) { return spelt("bash", "zsh", "fish"); }

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<Shell>();
  return {.name = "completion",
          .summary = "Print the script that makes a shell complete these commands",
          .examples = R"(  source <(dispatchprobe completion bash)   in ~/.bashrc
  source <(dispatchprobe completion zsh)    in ~/.zshrc, after compinit
  dispatchprobe completion fish | source    in config.fish)",
          .options = {{"SHELL", "bash|zsh|fish", "Which shell: bash, zsh or fish",
                       [shell](const std::string& name) { *shell = parse_choice<Shell>(name); }, true}},
          .run = [shell] {
            constexpr std::array scripts{bash_completion, zsh_completion, fish_completion};
            jobs::print(scripts.at(static_cast<std::size_t>(*shell))(visible_commands()));
            return 0;
          }};
}

}  // namespace dispatchprobe::cli
