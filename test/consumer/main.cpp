#include <mirrored/mirrored.hpp>

int main() try {
  mirrored::MirroredVector<float> x(1'000'000, 1.F);
  mirrored::MirroredVector<float> y(x.size());
  x[7] = 3;
  mirrored::map(y, [] MIRRORED_FN(float a) { return 2 * a; }, x);
  const float total = mirrored::reduce(y, 0.F, mirrored::Plus{});
  const float one = y[7];
  return total == 2'000'004 && one == 6 ? 0 : 1;
} catch (...) {
  return 1;
}
