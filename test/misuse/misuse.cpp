// With MISUSE defined, each marked line must be refused.

#include <cstdio>
#include <mirrored/algorithms.hpp>

#ifdef MISUSE
using namespace mirrored;
using Floats = MirroredVector<float>;

struct alignas(512) Overaligned {};
struct Pair {
  float x, y;
};
struct AddWithoutConst {
  float operator()(float a, float b) { return a + b; }
};
struct Huge {
  float values[300];
};

struct Counted {
  Counted() = default;
  Counted(const Counted& other);
};
struct Token {
  Token(Token&&) = default;
};

struct Shared {  // as a DistributedVector, without MPI
  struct Ranks {
    void team() const;
  };
  using value_type = float;
  const Floats& local() const;
  Ranks communicator() const;
};

// clang-format off
void types() {
  const MirroredVector<std::string> strings;  // error: must be trivially copyable
  const MirroredVector<const int> constants;  // error: not a vector of const
  const MirroredVector<Overaligned> aligned;  // error: aligned to at most 256
  const MirroredGrid<int, 5> fiveAxes;  // error: rank 2, 3 or 4
  const DeviceBuffer<const char> constantBuffer;  // error: not const
  const TextureArray<double> doubles({.width = 4});  // error: channels of float or of 8- or 16-bit
  const TextureArray<std::array<float, 3>> threeChannels({.width = 4});  // error: 1, 2 or 4 channels
}

void elements(Floats& a, MirroredVector<Token>& tokens, const MirroredVector<std::pair<float, int>>& pairs, int& number) {
  const MirroredVector<Counted> counted;  // error: element type must be.*opt in.*kCopiesAsBytes
  const MirroredVector<std::pair<int&, int>> references;  // error: element type must be.*kCopiesAsBytes
  const MirroredVector<std::array<std::tuple<int, std::string>, 2>> nested;  // error: element type must be.*kCopiesAsBytes
  const DeviceBuffer<Counted> buffer;  // error: or opt in with mirrored::kCopiesAsBytes, and
  static_cast<void>(reduce(a, Counted()));  // error: accumulator must be.*opt in.*kCopiesAsBytes
  static_cast<void>(reduce(a, std::tie(number)));  // error: with no references
  static_cast<void>(reduce(pairs, std::pair(0, 0), Max{}));  // error: would narrow the values
  static_cast<void>(reduce(pairs));  // error: zero of this type is not known
  map(tokens, [](Token token) { return token; }, tokens);  // error: move-only element by const reference
  Edge::constant(Counted());  // error: edge's constant must be.*kCopiesAsBytes
}

void proxies(Floats& v, const Floats& constant, bool c) {
  auto named = v[0];
  named = 1;  // error: discards qualifiers|no viable
  named += 1;  // error: discards qualifiers|no viable
  static_cast<void>(&named);  // error: deleted
  float& reference = named;  // error: cannot bind|could not bind|no viable
  static_cast<void>(c ? v[0] : 0);  // error: operands to|ambiguous
  constant[0] = 1;  // error: lvalue required|not assignable
  std::printf("%f", v[0]);  // error: format
}

void standardAlgorithms(Floats& v, const Floats& constant, float best) {
  static_cast<void>(std::max(best, v[0]));  // error: no matching
  static_cast<void>(std::clamp(v[0], 0.F, 1.F));  // error: no matching
  std::swap(v[0], v[1]);  // error: no matching
  std::erase(v, best);  // error: no matching
  static_cast<void>(&constant[0]);  // error: lvalue required|address of an rvalue
}

void lifetimes(Floats& v, const Floats& constant) {
  static_cast<void>(v.deviceRead().data());  // error: deleted
  static_cast<void>(v.deviceWrite().span());  // error: deleted
  constant.hostRead()[0] = 1;  // error: read-only|const value
  v.slice(0, 1) = v.slice(1, 1);  // error: discards qualifiers|no viable
  const MirroredSpan<const int> dangling(std::vector<int>(3));  // error: no matching
  TextureArray<float>({.width = 4}).sampler();  // error: deleted
  const DeviceBuffer<float> throughTheHost(v);  // error: deleted
}

void accumulators(Floats& floats, const MirroredVector<std::int64_t>& wide, const MirroredVector<Pair>& pairs) {
  static_cast<void>(reduce(floats, 0, Plus{}));  // error: would narrow the values
  static_cast<void>(reduce(wide, 0, Plus{}));  // error: would narrow the values
  exclusiveScan(floats, floats, 0L, Plus{});  // error: would narrow the values
  static_cast<void>(reduce(pairs, 0.F, Plus{}));  // error: must convert to the accumulator
  static_cast<void>(reduce(floats, Plus{}, 0.F));  // error: init comes before
  static_cast<void>(reduce(pairs));  // error: Plus needs the accumulator's
  static_cast<void>(reduce(floats, 0.F, [](float a) { return a; }));  // error: take two accumulators
  static_cast<void>(reduce(MirroredVector<Huge>(), Huge{}, [](Huge a, Huge) { return a; }));  // error: at most 1024 bytes
  static_cast<void>(mapReduce(0.F, Plus{}, [](auto all) { return all[0]; }, whole(floats)));  // error: other than whole
}

void functions(Floats& a, Floats& b, const Floats& constant) {
  map(a, [](float& x) { return ++x; }, a);  // error: by value or by const reference
  map(a, [](float x) { return x; }, a, b);  // error: one argument for each input
  map(a, [](float x) { return Pair{x, x}; }, a);  // error: result must convert
  map(tie(a, b), [](float x) { return x; }, a);  // error: must return a std::tuple
  map(constant, std::negate<>{}, a);  // error: deleted
  map(a, std::negate<>{}, std::vector<float>());  // error: deleted
  stencil(a, [](Window<int> w) { return w[0]; }, b, 1, Edge::clamp());  // error: a Window<T>
  stencil(a, [](Window<float> w) { return w[0]; }, b, 1, Edge::clamp);  // error: such as Edge::clamp
  map(a, [owned = std::make_unique<float>()] { return *owned; });  // error: must be copyable
  stencil(a, [](Window<float> w) { return w[0]; }, b, 1, Edge::constant(Pair{}));  // error: edge's constant
  map(a, [calls = 0](float x) mutable { return x + static_cast<float>(++calls); }, a);  // error: function's operator.. must be const
  static_cast<void>(reduce(a, 0.F, AddWithoutConst{}));  // error: operator's operator.. must be const
  whole(Shared());  // error: whole.. takes an ordinary container
}

void inputs(Floats& a, const MirroredGrid<float>& constant, const MirroredVector<int>& index, const MirroredVector<Huge>& huge) {
  map(constant.box({0, 0}, {1, 1}), std::negate<>{}, a);  // error: deleted
  static_cast<void>(gathered(a, a));  // error: must be integers
  static_cast<void>(segments(whole(a), index));  // error: cannot be cut into segments
  static_cast<void>(segments(indices(3), index).around(index, 1));  // error: store others with map
  static_cast<void>(mapped([](Pair p) { return p.x; }, a));  // error: one argument for each input
  static_cast<void>(window(huge, 1, {Edge::wrap(), Edge::clamp()}));  // error: one edge for all faces
  map(a, [](Random& random) { return random.uniform<float>(); }, randoms(1, 0));  // error: by value or by const reference
}

void selections(Floats& a, const MirroredVector<Pair>& pairs) {
  copyIf(a, [](Pair p) { return p.x > 0; }, pairs);  // error: must convert to the output's
  removeIf(a, [](float x) { return Pair{x, x}; });  // error: result must convert to bool
  removeIf(a.slice(0, 1), [](float x) { return x > 0; });  // error: deleted
  copyIf(a, [](auto) { return true; }, whole(a));  // error: deleted
  copyIf(a, [](float x) { return x > 0; }, Shared());  // error: deleted
}

void sorts(Floats& a, const Floats& constant, MirroredVector<Pair>& pairs) {
  sort(pairs);  // error: keys have no operator<
  sort(a, [](float x) { return x > 0; });  // error: comparator must take two keys
  sort(constant);  // error: deleted
  sortByKey(a, constant);  // error: deleted
  unique(pairs);  // error: keys have no operator==
  unique(a.slice(0, 1));  // error: deleted
}

void keyed(Floats& a, MirroredVector<int>& index, MirroredVector<Pair>& pairs, const MirroredVector<double>& wide) {
  histogram(index, wide);  // error: must be integers
  histogram(pairs, index);  // error: counts must be numbers
  scatter(a, index, pairs);  // error: values must convert to the output's
  reduceByIndex(a, 0.F, [](float x) { return x; }, index, a);  // error: take two accumulators
  reduceByKey(pairs, a, index, a);  // error: keys must convert
  lowerBound(a, index, index);  // error: must hold integers
  lowerBound(index, Shared(), a);  // error: deleted
}
// clang-format on
#endif
