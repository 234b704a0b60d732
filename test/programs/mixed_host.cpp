// The same skeleton and functor under g++ and nvcc: each file must keep its own body.

#include "mixed.hpp"
#include "skip.hpp"

int main() try {
  if (lacksGpu()) return kSkipped;
  using Ints = mirrored::MirroredVector<int>;
  Ints values{1, 2, 3};
  doubleUnderNvcc(values);
  const bool onDevice = values.deviceChanged() && values == Ints{2, 4, 6};
  mirrored::map(values, Twice{}, values);
  const bool onHost = values.hostValid() == values.context().isCuda() && values == Ints{4, 8, 12};
  return onDevice && onHost ? 0 : 1;
} catch (...) {
  return 1;
}
