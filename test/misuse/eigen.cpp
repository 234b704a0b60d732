// With MISUSE defined, each marked line must be refused.

#include <Eigen/Core>
#include <mirrored/mirrored.hpp>

#ifdef MISUSE
using namespace mirrored;
using Eigen::Vector3f;

template <>
inline constexpr bool mirrored::kCopiesAsBytes<Vector3f> = true;

// clang-format off
void matrices(MirroredVector<Vector3f>& v) {
  const MirroredVector<Eigen::Vector2d> notOptedIn;  // error: element type must be.*kCopiesAsBytes
  map(v, [](Vector3f x) { return 2 * x; }, v);  // error: would outlive its operands
  stencil(v, [](Window<Vector3f> w) { return w[0] + w[1]; }, v, 1, Edge::clamp());  // error: would outlive its operands
  static_cast<void>(reduce(v, Vector3f::Zero(), [](Vector3f a, Vector3f b) { return a + b; }));  // error: would outlive its operands
  static_cast<void>(reduce(v, Vector3f::Zero(), Min{}));  // error: Min and Max its operator<
}
// clang-format on
#endif
