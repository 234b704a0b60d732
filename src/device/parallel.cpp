#include "mirrored/device/parallel.hpp"

#include <pthread.h>

#include <atomic>
#include <exception>

#include "device/user_function.hpp"

namespace mirrored::detail {
namespace {

// A forked child has none of its parent's OpenMP threads, and GCC's runtime would wait for them for
// ever. Whether the parent's own code had started any cannot be told, so no child uses them.
bool isForkedChild = false;
[[maybe_unused]] const int kWatchesForks =
    pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });

}  // namespace

void parallelFor(std::size_t count, void (*call)(const void*, std::size_t), const void* body) {
  if (count == 1 || isForkedChild || OneThread::isOpen()) {
    for (std::size_t i = 0; i < count; ++i) call(body, i);
    return;
  }
  const void* const owner = UserFunction::owner();
  std::atomic_flag hasFailed;
  std::exception_ptr failure;
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < count; ++i) {
    const UserFunction running(owner);
    try {
      call(body, i);
    } catch (...) {
      if (!hasFailed.test_and_set()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mirrored::detail
