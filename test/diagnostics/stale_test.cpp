// Under AddressSanitizer. That no correct program is reported, all the other tests show.

#include <mirrored/containers/mirrored_span.hpp>

#include "child.hpp"
#include "support.hpp"

namespace {

[[gnu::noinline]] int readThroughAKeptPointer(const volatile int* element) { return *element; }

void checkReported(const std::string& child) {
  const ChildRun run = runChild(child);
  BOOST_CHECK(!run.passed);
  checkSays(run, "the current elements were read");
  checkSays(run, "use-after-poison");
  checkSays(run, "readThroughAKeptPointer");
}

void readAfterADeviceWrote(Slice<int> values) {
  const int* const kept = std::as_const(values).data();
  deviceSum(values);
  deviceAdd(values.slice(100, 100), 1);
  BOOST_REQUIRE_EQUAL(readThroughAKeptPointer(kept + 99) + readThroughAKeptPointer(kept + 200), 2);
  std::fputs("the current elements were read\n", stderr);
  readThroughAKeptPointer(kept + 150);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stale, *boost::unit_test::enable_if<kHasAddressSanitizer>())

CHILD_CASE(ofASmallVector) {
  Ints v(1000, 1, Context(specOf(1)));
  readAfterADeviceWrote(v);
}

CHILD_CASE(ofALargeVector) {
  Ints v(kLarge, 1, checkingContext(specOf(3)));
  readAfterADeviceWrote(v);
}

CHILD_CASE(ofTheOwnersMemory) {
  std::vector<int> memory(1000, 1);
  mirrored::MirroredSpan span(memory, Context(specOf(4)));
  readAfterADeviceWrote(span);
}

BOOST_AUTO_TEST_CASE(aStaleReadIsReportedWhereItHappens) {
  for (const char* const child : {"ofASmallVector", "ofALargeVector", "ofTheOwnersMemory"}) {
    checkReported(child);
  }
}

CHILD_CASE(writeBackIntoFreedMemory) {
  auto memory = std::make_unique<std::vector<int>>(1000, 1);
  mirrored::MirroredSpan span(*memory, Context("emulated:1"));
  deviceAdd(span, 1);
  span.context().synchronize();
  memory.reset();
}

BOOST_AUTO_TEST_CASE(otherErrorsAreNotHidden) {
  const ChildRun run = runChild("writeBackIntoFreedMemory");
  checkSays(run, "heap-use-after-free");
}

BOOST_AUTO_TEST_SUITE_END()
