#define NCURSES_NOMACROS  // it would define erase, move and clear
#include <curses.h>
#include <langinfo.h>

#include <array>
#include <clocale>
#include <string_view>

#include "platform/system.hpp"
#include "platform/terminal.hpp"
#include "watch/screen.hpp"

namespace dispatchprobe::watch {
namespace {

// ncurses writes UTF-8 only in such a locale, and a container often lacks the one that its user's terminal asks for.
bool take_utf8_locale() {
  if (!platform::shows_utf8()) return false;
  for (const char* name : {"", "C.UTF-8"}) {
    if (std::setlocale(LC_CTYPE, name) != nullptr && std::string_view(nl_langinfo(CODESET)) == "UTF-8") return true;
  }
  return false;
}

// A release has descriptions of the usual terminals: see packaging/carry_libraries.sh. The empty entry stands for
// ncurses' own folders.
void offer_carried_terminals() {
  const auto carried = platform::executable_path().parent_path() / "../share/dispatchprobe/terminfo";
  platform::set_environment_variable(
      "TERMINFO_DIRS", platform::environment_variable("TERMINFO_DIRS").value_or("") + ":" + carried.string());
}

class CursesScreen : public Screen {
 public:
  CursesScreen(SCREEN* terminal, bool utf8, bool colour) : terminal_(terminal), utf8_(utf8) {
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(50);
    look_of(report::Tone::strong) = A_BOLD;
    look_of(report::Tone::faint) = A_DIM;
    look_of(report::Tone::bad) = A_BOLD;
    if (!colour || start_color() == ERR || use_default_colors() == ERR) return;
    paint(report::Tone::caution, COLOR_YELLOW);
    paint(report::Tone::bad, COLOR_RED);
    paint(report::Tone::accent, COLOR_CYAN);
  }

  ~CursesScreen() override {
    endwin();
    delscreen(terminal_);
  }

  CursesScreen(const CursesScreen&) = delete;
  CursesScreen& operator=(const CursesScreen&) = delete;

  void draw(View& view) override {
    const report::Style style{.width = static_cast<std::size_t>(getmaxx(stdscr)), .ascii = !utf8_};
    int row = 0;
    for (const Line& line : view.lines(style, getmaxy(stdscr))) {
      // Clearing each line in turn also removes what a name in double-width letters spilled from the one above.
      wmove(stdscr, row++, 0);
      wclrtoeol(stdscr);
      for (const report::Piece& piece : line) {
        wattrset(stdscr, look_of(piece.tone));
        waddstr(stdscr, piece.text.c_str());
      }
    }
    wrefresh(stdscr);
  }

  Key next_key() override {
    for (int key = 0; (key = wgetch(stdscr)) != ERR;) {
      if (key == 'q') return Key::quit;
      if (key == KEY_UP || key == 'k') return Key::up;
      if (key == KEY_DOWN || key == 'j') return Key::down;
      if (key == 'p' || key == '\t') return Key::next_process;
      if (key == 'c') return Key::capture;
      if (key == KEY_RESIZE) return Key::resize;
    }
    return Key::none;
  }

 private:
  int& look_of(report::Tone tone) { return looks_.at(static_cast<std::size_t>(tone)); }

  void paint(report::Tone tone, short colour) {
    init_pair(colour, colour, -1);
    look_of(tone) |= COLOR_PAIR(colour);
  }

  SCREEN* terminal_;
  bool utf8_;
  std::array<int, static_cast<std::size_t>(report::Tone::accent) + 1> looks_{};
};

}  // namespace

std::unique_ptr<Screen> Screen::open(std::string& why_not) {
  const std::string named = platform::environment_variable("TERM").value_or("");
  why_not = "TERM names no terminal that can show a full screen.";
  if (named.empty() || named == "dumb") return nullptr;
  const bool utf8 = take_utf8_locale();
  offer_carried_terminals();
  // A server seldom knows its user's newer terminal, and those all understand xterm's codes.
  for (const char* name : {named.c_str(), "xterm"}) {
    SCREEN* terminal = newterm(name, stdout, stdin);
    if (terminal != nullptr) return std::make_unique<CursesScreen>(terminal, utf8, platform::wants_colour(stdout));
  }
  why_not = "This machine has no terminfo database, which Debian calls ncurses-base.";
  return nullptr;
}

}  // namespace dispatchprobe::watch
