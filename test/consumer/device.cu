#include <mirrored/mirrored.hpp>

#include "device.hpp"

namespace {

MIRRORED_FN int oneOnGpu() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 0;
#endif
}

}  // namespace

int doubleOnDevice(mirrored::MirroredVector<int>& values) {
  mirrored::MirroredVector<int> onGpu(values.size());
  mirrored::MirroredVector<int> sums(values.size());
  const auto twice = [] MIRRORED_FN(int x) { return std::tuple(2 * x, oneOnGpu()); };
  const auto difference = [] MIRRORED_FN(mirrored::Window<int> w) { return w[0] - w[-1]; };
  mirrored::map(mirrored::tie(values, onGpu), twice, values);
  mirrored::inclusiveScan(sums, values, mirrored::Plus{});
  mirrored::stencil(values, difference, sums, 1, mirrored::Edge::constant(0));
  return mirrored::reduce(onGpu, 0, mirrored::Plus{});
}
