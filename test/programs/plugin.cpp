// A plug-in with its own copy of the static library. It is built twice.

#include <mirrored/skeletons/map.hpp>

using Values = mirrored::MirroredVector<int>;

extern "C" void negateInto(Values* (*makeInput)()) {
  const std::unique_ptr<Values> input(makeInput());
  Values own(input->size());
  mirrored::map(own, std::negate<>{}, *input);
}

extern "C" Values* makeValues() { return new Values{1, 2, 3}; }
