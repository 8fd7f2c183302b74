// Usage: watched_program spin|sleep|wake NAME FILE...
// Passes for a CUDA program by its mappings: it maps each file, then takes the name and says that it is ready.
// With `wake`, it sleeps until a SIGINT and then spins.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  for (int file = 3; file < argc; ++file) {
    if (mmap(nullptr, 1, PROT_READ, MAP_SHARED, open(argv[file], O_RDONLY), 0) == MAP_FAILED) return 1;
  }
  std::signal(SIGINT, [](int /*number*/) {});
  prctl(PR_SET_NAME, argv[2]);
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  if (argv[1] != std::string_view("spin")) pause();
  while (argv[1] != std::string_view("sleep")) getppid();
}
