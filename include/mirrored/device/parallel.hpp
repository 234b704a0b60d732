#pragma once

#include <concepts>
#include <cstddef>

namespace mirrored::detail {

/// Calls `call(body, i)` for each i below `count`, on OpenMP's threads. If calls throw, so does
/// this, once the others are done.
void parallelFor(std::size_t count, void (*call)(const void*, std::size_t), const void* body);

/// Calls `body(i)` for each i below `count`, on OpenMP's threads.
template <std::invocable<std::size_t> Body>
void parallelFor(std::size_t count, const Body& body) {
  const auto call = [](const void* erased, std::size_t i) {
    (*static_cast<const Body*>(erased))(i);
  };
  parallelFor(count, call, &body);
}

}  // namespace mirrored::detail
