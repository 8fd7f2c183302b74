
#include "cli/common_options.hpp"
#include "cli/help/help.hpp"

namespace dispatchprobe::cli {
namespace {

enum class Shell { bash, zsh, fish };
constexpr auto enum_names(Shell /*tag*/) { return spelt("bash", "zsh", "fish"); }

void print_script(Shell shell) {
  constexpr std::array scripts{bash_completion, zsh_completion, fish_completion};
  jobs::print(scripts.at(static_cast<std::size_t>(shell))(visible_commands()));
}

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<Shell>();
  Option which = choice_option<Shell>("SHELL", "Which shell: bash, zsh or fish", *shell);
  which.required = true;
  return {.name = "completion",
          .summary = "Print the script that makes a shell complete these commands",
          .examples = R"(  source <(dispatchprobe completion bash)   in ~/.bashrc
  source <(dispatchprobe completion zsh)    in ~/.zshrc, after compinit
  dispatchprobe completion fish | source    in config.fish)",
          .options = {which},
          .run = running(print_script, shell)};
}

}  // namespace dispatchprobe::cli
