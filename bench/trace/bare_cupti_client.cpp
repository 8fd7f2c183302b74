// The least that a tracer can do: an injected library that has CUPTI record GPU work and runtime calls, and throws
// the records away.
#include <cupti.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

static std::atomic<size_t> recorded_bytes = 0;

extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t* most_records) {
        *size = 8 << 20;
        *buffer = static_cast<uint8_t*>(std::malloc(*size));
        *most_records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t filled) {
        recorded_bytes += filled;
        std::free(buffer);
      });
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                          CUPTI_ACTIVITY_KIND_RUNTIME}) {
    if (cuptiActivityEnable(kind) != CUPTI_SUCCESS) std::abort();
  }
  // The driver says nothing of a library that does not load.
  std::atexit([] {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (recorded_bytes > 0) std::printf("recorded %zu bytes\n", recorded_bytes.load());
  });
  return 1;
}
