// With MISUSE defined, nvcc must refuse an operator that only the host has.

#include <mirrored/skeletons/reduce.hpp>

#ifdef MISUSE
struct Money {
  int cents;
};
Money operator+(Money a, Money b) { return {a.cents + b.cents}; }

Money total(const mirrored::MirroredVector<Money>& v) { return mirrored::reduce(v); }
#endif
