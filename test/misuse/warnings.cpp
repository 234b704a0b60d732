// With MISUSE defined, each marked line must get a warning, and no other.

#include <mirrored/mirrored.hpp>

#ifdef MISUSE
using namespace mirrored;
using Long = std::int64_t;

struct Short {  // as __half
  MIRRORED_FN Short(float x) : sixteenths(static_cast<short>(16 * x)) {}
  MIRRORED_FN operator float() const { return static_cast<float>(sixteenths) / 16; }
  short sixteenths;
};

template <class Result, class A, class B>
struct Add {
  MIRRORED_FN Result operator()(A a, B b) const { return static_cast<Result>(a + b); }
};

struct AddAnInt {
  template <class T>
  MIRRORED_FN T operator()(T sum, int x) const {
    return sum + x;
  }
};

// clang-format off
void narrow(const MirroredVector<int>& ints, MirroredVector<Long>& longs, const MirroredGrid<int>& grid,
            const MirroredVector<float>& floats, const MirroredVector<Short>& shorts) {
  static_cast<void>(reduce(ints, Long{0}, Add<Long, Long, int>{}));  // warning: must take two accumulators
  static_cast<void>(reduce(floats, 0.0, [] MIRRORED_FN(double a, const float& b) { return a + b; }));  // warning: must take two accumulators
  inclusiveScan(longs, ints, std::plus<int>{});  // warning: must take two accumulators
  exclusiveScan(longs, ints, Long{0}, Add<int, Long, Long>{});  // warning: must take two accumulators
  reduceRows(longs, grid, Long{0}, AddAnInt{});  // warning: must take two accumulators
  reduceColumns(longs, grid, 0, Add<int, int, bool>{});  // warning: must take two accumulators
  static_cast<void>(reduce(shorts, 0));  // warning: would narrow the values
  static_cast<void>(reduce(floats, Short(0)));  // warning: would narrow the values
}

void wideEnough(const MirroredVector<int>& ints, const MirroredVector<Short>& shorts) {
  static_cast<void>(reduce(ints, 0, Add<std::size_t, std::size_t, const Long&>{}));
  static_cast<void>(reduce(ints, 0, Add<bool, bool, bool>{}));
  static_cast<void>(reduce(ints, 0.0, std::plus<>{}));
  static_cast<void>(reduce(shorts, 0.F, [] MIRRORED_FN(double a, float b) { return a + b; }));
}
// clang-format on
#endif
