// Usage: watched_program spin|sleep NAME FILE...
// Passes for a CUDA program by its mappings: it maps each file, then takes the name and says that it is ready.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  for (int file = 3; file < argc; ++file) {
    if (mmap(nullptr, 1, PROT_READ, MAP_SHARED, open(argv[file], O_RDONLY), 0) == MAP_FAILED) return 1;
  }
  prctl(PR_SET_NAME, argv[2]);
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  while (argv[1] == std::string_view("spin")) getppid();
  pause();
}
