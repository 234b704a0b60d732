#include "mirrored/device/parallel.hpp"

namespace mirrored::detail {

void parallelFor(std::size_t count, void (*call)(const void*, std::size_t), const void* body) {
  if (count == 1) {
    call(body, 0);
    return;
  }
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < count; ++i) call(body, i);
}

}  // namespace mirrored::detail
