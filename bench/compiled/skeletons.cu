#include <mirrored/mirrored.hpp>

float sumOfDoubled(mirrored::MirroredVector<float>& values) {
  mirrored::map(values, [] MIRRORED_FN(float a) { return 2 * a; }, values);
  return mirrored::reduce(values);
}
