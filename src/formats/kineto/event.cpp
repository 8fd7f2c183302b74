#include "formats/kineto/event.hpp"

#include <utility>

namespace dispatchprobe::formats {

Category category_named(std::string_view name) {
  // Capitals are those of 2021 and early 2022.
  static constexpr auto categories = std::to_array<std::pair<std::string_view, Category>>({
      {"ac2g", Category::unused},
      {"cpu_op", Category::framework_operator},
      {"Operator", Category::framework_operator},
      {"cuda_runtime", Category::call},
      {"cuda_driver", Category::call},
      {"Runtime", Category::call},
      {"kernel", Category::kernel},
      {"Kernel", Category::kernel},
      {"gpu_memcpy", Category::copy},
      {"Memcpy", Category::copy},
      {"gpu_memset", Category::memset},
      {"Memset", Category::memset},
      {"cuda_sync", Category::sync},
      {"user_annotation", Category::annotation},
      {"overhead", Category::overhead},
      {"python_function", Category::python_function},
      {"cuda_profiler_range", Category::counter_range},
      {"cpu_instant_event", Category::instant},
      {"gpu_user_annotation", Category::unused},
      {"fwdbwd", Category::unused},
      {"", Category::none},
  });
  for (const auto& [spelling, category] : categories) {
    if (name == spelling) return category;
  }
  return Category::foreign;
}

}  // namespace dispatchprobe::formats
