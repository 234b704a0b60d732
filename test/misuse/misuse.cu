// With MISUSE defined, nvcc must refuse each marked line.

#include <mirrored/skeletons/reduce.hpp>

#ifdef MISUSE
float square(float x);

// clang-format off
void misuse(const mirrored::MirroredVector<float>& v) {
  using namespace mirrored;
  static_cast<void>(mapReduce(0.F, Plus{}, [] __device__(float x) { return x * x; }, v));  // error: mark it MIRRORED_FN
  static_cast<void>(mapReduce(0.F, Plus{}, square, v));  // error: function pointer
}
// clang-format on
#endif
