// What a call costs on the host, counted on a device that stands in for a GPU.

#include <cstdlib>

#include "device/cpu_backend.hpp"
#include "device/devices.hpp"
#include "mirrored/containers/concepts.hpp"
#include "mirrored/containers/texture_array.hpp"
#include "mirrored/skeletons/inputs/gathered.hpp"
#include "mirrored/skeletons/inputs/segments.hpp"
#include "mirrored/skeletons/inputs/window.hpp"
#include "runtime/runtime.hpp"
#include "support.hpp"

using namespace mirrored::detail;

namespace {

thread_local std::size_t allocations = 0;
std::size_t events = 0;

struct Reached final : Event {
  bool reached() override { return true; }
  void wait() override {}
};

class CountingStream final : public Stream {
 public:
  std::shared_ptr<Event> record() override {
    ++events;
    return std::make_shared<Reached>();
  }

 private:
  void enqueueWait(const std::shared_ptr<Event>& /*event*/) override {}
  void drain() override {}
};

class CountingBackend final : public CpuBackend {
 public:
  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cuda; }
  Stream& stream(Lane lane) override { return streams_[static_cast<std::size_t>(lane)]; }

 private:
  CountingStream streams_[std::size(kLanes)];
};

Context countingContext() {
  Backends backends;
  backends.push_back(std::make_unique<CountingBackend>());
  return Context(std::make_shared<Runtime>(std::move(backends), false));
}

/// A `map` that counts as having GPU code, whichever compiler this is. Its kernel does nothing.
template <Container Out, Input... Inputs>
void mapWithNoWork(const Out& out, const Inputs&... in) {
  Operands<1 + kOperandsOf<SourceOf<Inputs>...>> list;
  list.add(outputOf(out));
  addInputs(list, 0, in...);
  if constexpr (GridContainer<Out>) takeRowsAsItems(list.from());
  runMap({"map", list.from(), true}, [](const Launch&) {});
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

BOOST_AUTO_TEST_SUITE(calls)

BOOST_AUTO_TEST_CASE(withNothingStaleACallAllocatesNothingAndRecordsNoEvent) {
  const Context context = countingContext();
  const mirrored::TextureArray<float> unrelated({.width = 4}, Context("cpu"));
  for (const std::size_t size : {std::size_t{1000}, std::size_t{5'000'000}}) {
    const Ints in(size, 1, context);
    const Ints out(size, context);
    const Ints one(1, context);
    std::size_t launches = 0;
    const auto kernel = [&](const Launch&) { ++launches; };
    const Operand mapped[] = {operandOf(out, Mode::write), operandOf(in), operandOf(out)};
    const Operand reduced[] = {operandOf(in), operandOf(one, Mode::combine, kWholeOperand)};
    const auto callAll = [&] {
      const TreeKernels tree{kernel, kernel, sizeof(int), false};
      int result = 0;
      runMap({"map", mapped, true}, kernel);
      runScan({"scan", mapped, true}, tree, kernel);
      runReduction({"reduceInto", reduced, true}, tree);
      runReduction({"reduce", {reduced, 1}, true}, tree, &result);
    };
    callAll();
    allocations = events = launches = 0;
    for (int round = 0; round < 100; ++round) callAll();
    const std::size_t allocated = allocations;
    BOOST_CHECK_EQUAL(allocated, 0);
    BOOST_CHECK_EQUAL(events, 0);
    BOOST_CHECK_EQUAL(launches, 400);
  }
}

BOOST_AUTO_TEST_CASE(norDoesOneOfSegmentsGathersBoxesOrWindows) {
  const Context context = countingContext();
  const Ints values(6, 1, context);
  const Ints offsets({0, 2, 6}, context);
  const Ints columns({5, 4, 3, 2, 1, 0}, context);
  const Ints sums(2, context);
  const mirrored::MirroredGrid<int> fine({8, 8}, 1, context);
  const mirrored::MirroredGrid<int> coarse({4, 4}, context);
  const auto callAll = [&] {
    using mirrored::segments;
    mapWithNoWork(sums, segments(values, offsets),
                  segments(mirrored::gathered(values, columns), offsets));
    mapWithNoWork(coarse, mirrored::window(fine, 1, mirrored::Edge::wrap()).stride(2),
                  fine.box({1, 1}, {4, 4}));
  };
  callAll();
  allocations = events = 0;
  for (int round = 0; round < 100; ++round) callAll();
  const std::size_t allocated = allocations;
  BOOST_CHECK_EQUAL(allocated, 0);
  BOOST_CHECK_EQUAL(events, 0);
}

BOOST_AUTO_TEST_CASE(aFewBytesAreUploadedWithoutAnEvent) {
  Ints v(1000, countingContext());
  v.deviceWrite().close();
  events = 0;
  v.set(7, 1);
  v.copyHostToDevice();
  BOOST_CHECK_EQUAL(events, 0);
  BOOST_CHECK_EQUAL(takeTraffic(v.context()), Traffic{.up = sizeof(int)});
}

BOOST_AUTO_TEST_SUITE_END()
