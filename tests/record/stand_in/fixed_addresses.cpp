// Takes the address of malloc in an executable with fixed addresses, as Debian's Python does.
#include <cuda.h>

#include <cstdlib>

#include "driver.hpp"

int main() {
  void* (*volatile allocate)(std::size_t) = std::malloc;
  cuInit(0);
  stand_in_launch(1'000'000);
  stand_in_synchronize();
  return allocate == nullptr ? 1 : 0;
}
