#include "mixed.hpp"

void doubleUnderNvcc(mirrored::MirroredVector<int>& values) {
  mirrored::map(values, Twice{}, values);
}
