#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"
#include "cli/help/help.hpp"
#include "platform/interrupt.hpp"

namespace dispatchprobe::cli {
namespace {

void take_value(const Option& option, const std::string& value) {
  try {
    option.take(value);
  } catch (const BadInput& error) {
    if (!option.names.starts_with('-')) throw;
    throw BadInput(fmt::format("{}: {}", option.names.substr(option.names.rfind(',') + 1), error.what()));
  }
}

void add_option(CLI::App& parser, const Option& option) {
  CLI::Option* added = nullptr;
  if (option.value_name.empty()) {
    added = parser.add_flag_callback(option.names, [&option] { option.take(""); }, option.help);
  } else {
    const auto take_all = [&option](const CLI::results_t& values) {
      for (const std::string& value : values) take_value(option, value);
      return true;
    };
    added = parser.add_option(option.names, take_all, option.help)->type_name(option.value_name);
    if (option.many) added->expected(1, -1)->allow_extra_args();
  }
  added->required(option.required);
}

// CLI11 only says that an argument was not expected.
void refuse_unknown_command(std::string_view word, const std::vector<Command>& commands) {
  if (word.starts_with('-') || std::ranges::find(commands, word, &Command::name) != commands.end()) return;
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (!command.summary.empty()) names.push_back(command.name);
  }
  throw BadInput(fmt::format("there is no command '{}'. {}", word, suggestion(word, names)));
}

// CLI11 reads "[a,b]" as two values, so what follows "--" goes straight to the argument that takes all that is left.
std::vector<std::string> take_verbatim_words(std::vector<Command>& commands, int& argc, const char* const* argv) {
  const auto* const dashes = std::find(argv + 1, argv + argc, std::string_view("--"));
  if (dashes + 1 >= argv + argc) return {};
  const auto command = std::ranges::find(commands, argv[1], &Command::name);
  if (command == commands.end()) return {};
  const auto rest = std::ranges::find_if(command->options, &Option::many);
  if (rest == command->options.end()) return {};
  rest->required = false;
  std::vector<std::string> words(dashes + 1, argv + argc);
  argc = static_cast<int>(dashes - argv);
  return words;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  if (argc > 1 && argv[1] == std::string_view("help")) {
    const std::array<const char*, 3> as_flag{argv[0], argc > 2 ? argv[2] : "--help", "--help"};
    return run_command_line(argc > 2 ? 3 : 2, as_flag.data());
  }
  std::vector<Command> commands = all_commands();
  const std::vector<std::string> verbatim = take_verbatim_words(commands, argc, argv);
  CLI::App app(product_summary, "dispatchprobe");
  app.set_version_flag("--version", fmt::format("dispatchprobe {}", product_version));
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // or on Windows /data/run.dprobe would be an option
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->formatter_fn([&](auto&&...) { return terminal_page(command); });  // CLI11's own help is never wrapped
    for (const Option& option : command.options) add_option(*parser, option);
  }
  app.formatter_fn([](auto&&...) { return terminal_page(visible_commands()); });

  if (argc > 1) refuse_unknown_command(argv[1], commands);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw BadInput(fmt::format("{}. See 'dispatchprobe {}--help'.", error.what(),
                               chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    for (const std::string& word : verbatim) take_value(*std::ranges::find_if(command.options, &Option::many), word);
    if (!command.passes_signals_on) platform::handle_interrupts();
    return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return static_cast<int>(ExitCode::bad_input);
}

}  // namespace dispatchprobe::cli
