// With MISUSE defined, nvcc must refuse each marked line.

#include <mirrored/skeletons/reduce.hpp>

#ifdef MISUSE
float square(float x);

// clang-format off
void misuse(const mirrored::MirroredVector<float>& v) {
  using namespace mirrored;
  static_cast<void>(mapReduce(0.F, Plus{}, [] __device__(float x) { return x * x; }, v));  // error: mark it MIRRORED_FN
  static_cast<void>(mapReduce(0.F, Plus{}, square, v));  // error: function pointer
  static_cast<void>(mapReduce(0.F, Plus{}, [](float x) { return x * x; }, v));  // error: inside a function and be marked
  static_cast<void>(reduce(v.begin(), v.end()));  // error: in, init, op.*OperandsAreMirrored
}
// clang-format on
#endif
