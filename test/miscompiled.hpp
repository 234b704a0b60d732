#pragma once

#include <mirrored/skeletons/window.hpp>

#include "device/user_function.hpp"

/// Whether this is the host's run for `MIRRORED_VERIFY`, and not a device's, emulated or real.
MIRRORED_FN inline bool isRecomputed() {
#ifdef __CUDA_ARCH__
  return false;
#else
  return mirrored::detail::OneThread::isOpen();
#endif
}

/// Stands in for a function that a compiler gets wrong for a device, where it gives one more.
struct Miscompiled {
  MIRRORED_FN int operator()(int x) const { return isRecomputed() ? x : x + 1; }
  MIRRORED_FN int operator()(int a, int b) const { return (*this)(a + b); }
  MIRRORED_FN int operator()(mirrored::Window<int> w) const { return (*this)(w[-1], w[1]); }
};
