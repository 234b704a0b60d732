// The linker sends the program's readings of the steady clock here. Each takes a microsecond and
// nothing else takes any time, so a launch batch finds no pause, however slow the machine is.

#include <atomic>
#include <chrono>

#include "entry_points.hpp"

namespace fake {

std::chrono::steady_clock::time_point wrappedNow() asm("__wrap_" STEADY_NOW);

std::chrono::steady_clock::time_point wrappedNow() {
  static std::atomic<std::chrono::microseconds::rep> readings = 0;
  return std::chrono::steady_clock::time_point(std::chrono::microseconds(++readings));
}

}  // namespace fake
