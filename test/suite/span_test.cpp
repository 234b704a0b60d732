#include <sys/mman.h>

#include <cstdio>
#include <mirrored/containers/concepts.hpp>
#include <mirrored/containers/mirrored_span.hpp>
#include <optional>

#include "support.hpp"

using mirrored::MirroredSpan;

static_assert(!std::is_copy_constructible_v<MirroredSpan<int>> &&
              std::is_nothrow_move_constructible_v<MirroredSpan<int>>);
static_assert(std::constructible_from<MirroredSpan<int>, std::span<int>>);
static_assert(!std::constructible_from<MirroredSpan<int>, const std::vector<int>&>);
static_assert(!std::constructible_from<MirroredSpan<const int>, std::vector<int>>);
static_assert(!std::constructible_from<MirroredSpan<int>, Ints&>);
static_assert(!std::constructible_from<MirroredSpan<const int>, mirrored::DeviceView<int>&>);
static_assert(!std::constructible_from<MirroredSpan<int>, mirrored::Span<int>>);
static_assert(!mirrored::detail::Output<MirroredSpan<const int>&>);
static_assert(!std::convertible_to<MirroredSpan<const int>&, Slice<int>>);

BOOST_FIXTURE_TEST_SUITE(spans, Fresh)

BOOST_AUTO_TEST_CASE(aVectorIsUsedInPlaceAndWrittenBack) {
  std::vector<int> values(kShared, 1);
  {
    MirroredSpan span(values);
    BOOST_CHECK_EQUAL(span.hostRead().data(), values.data());
    CHECK_TRAFFIC();
    deviceAdd(span, 1);
    BOOST_CHECK_EQUAL(deviceSum(span), 2 * kShared);
    CHECK_TRAFFIC(.up = kShared * sizeof(int));
  }
  CHECK_TRAFFIC(.down = kShared * sizeof(int));
  CHECK_SAME(values, std::vector<int>(kShared, 2));
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 0);
}

BOOST_AUTO_TEST_CASE(onlyChangesAreWrittenBack) {
  int values[] = {0, 2, 4, 6};
  {
    MirroredSpan span(values);
    BOOST_CHECK_EQUAL(deviceSum(span), 12);
    deviceFill(span.slice(1, 2), 9);
  }
  CHECK_TRAFFIC(.up = 16, .down = 8);
  CHECK_SAME(std::span(values), (std::vector{0, 9, 9, 6}));
}

BOOST_AUTO_TEST_CASE(elementAccessMovesOneBlock) {
  std::vector<int> values(kLarge, 1);
  MirroredSpan span(values.data(), values.size());
  deviceAdd(span, 1);
  takeTraffic();
  span[5000] += 40;
  BOOST_CHECK_EQUAL(values[5000], 42);
  BOOST_CHECK_EQUAL(deviceSum(span), 2 * kLarge + 40);
  CHECK_TRAFFIC(.up = kBlockBytes, .down = kBlockBytes);
  BOOST_CHECK_THROW(static_cast<void>(span[kLarge]), std::out_of_range);
}

BOOST_AUTO_TEST_CASE(copyingBackAPartLeavesTheRestChanged,
                     *boost::unit_test::precondition(withCopies)) {
  std::vector<int> values(8, 1);
  MirroredSpan span(values);
  deviceAdd(span, 1);
  span.slice(2, 3).copyDeviceToHost();
  CHECK_VALUES(std::span(values).subspan(2, 3), 2, 2, 2);
  if (!kHasAddressSanitizer) CHECK_VALUES(values, 1, 1, 2, 2, 2, 1, 1, 1);  // a stale read
  BOOST_CHECK(span.deviceChanged() && span.slice(2, 3).hostValid());
  BOOST_CHECK(span.slice(0, 2).deviceChanged() && span.slice(5, 3).deviceChanged());
  span.copyDeviceToHost();
  CHECK_SAME(values, std::vector<int>(8, 2));
  CHECK_TRAFFIC(.up = 32, .down = 32);
}

BOOST_AUTO_TEST_CASE(theOwnerDeclaresItsWrites) {
  std::vector<int> values{1, 2, 3};
  MirroredSpan span(std::as_const(values));
  BOOST_CHECK_EQUAL(deviceSum(span), 6);
  values[0] = 10;
  span.markHostChanged();
  BOOST_CHECK_EQUAL(deviceSum(span), 15);
}

BOOST_AUTO_TEST_CASE(theOwnerMayRefillItsMemoryOnceNoUploadReadsIt) {
  std::vector<int> values(1000, 1);
  MirroredSpan span(values);
  Ints copy(1000);
  deviceCopy(copy, span);
  span.copyDeviceToHost();
  std::ranges::fill(values, 2);
  span.markHostChanged();
  BOOST_CHECK_EQUAL(deviceSum(copy), 1000);
  BOOST_CHECK_EQUAL(deviceSum(span), 2000);
}

BOOST_AUTO_TEST_CASE(checkingFindsAWriteUnderAnUpload) {
  std::vector<int> values{1, 2, 3};
  MirroredSpan span(values, checkingContext("emulated:1"));
  span.copyHostToDevice();
  values[1] = 20;
  BOOST_CHECK_EXCEPTION(span.markHostChanged(), AccessConflict, says("[1, 2) were written while"));
  BOOST_CHECK_EQUAL(deviceSum(span), 24);
}

BOOST_AUTO_TEST_CASE(aMappedFileCanBeReadOnlyOrWritten) {
  constexpr std::size_t kCount = 1 << 20;  // ends with its last page
  std::FILE* const file = std::tmpfile();
  BOOST_REQUIRE(file != nullptr);
  BOOST_REQUIRE_EQUAL(std::fwrite(std::vector(kCount, 1).data(), 4, kCount, file), kCount);
  BOOST_REQUIRE_EQUAL(std::fflush(file), 0);
  void* const writable =
      mmap(nullptr, 4 * kCount, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
  void* const readOnly = mmap(nullptr, 4 * kCount, PROT_READ, MAP_SHARED, fileno(file), 0);
  BOOST_REQUIRE(writable != MAP_FAILED && readOnly != MAP_FAILED);

  deviceAdd(*std::make_unique<MirroredSpan<int>>(static_cast<int*>(writable), kCount), 2);
  context.setMemoryLimit(kCount);  // so that it is evicted too
  {
    const MirroredSpan span(static_cast<const int*>(readOnly), kCount);
    for (int round = 0; round < 6; ++round) BOOST_CHECK_EQUAL(deviceSum(span), 3 * kCount);
    BOOST_CHECK_EQUAL(span.back(), 3);
  }
  munmap(writable, 4 * kCount);
  munmap(readOnly, 4 * kCount);
  std::fclose(file);
}

BOOST_AUTO_TEST_CASE(twoSpansMayShareAPage) {
  constexpr std::size_t kHalf = 5'000'003;  // enough traffic for a vector to be pinned
  std::vector<int> values(2 * kHalf);
  {
    MirroredSpan low(values.data(), kHalf);
    std::optional<MirroredSpan<int>> high(std::in_place, values.data() + kHalf, kHalf);
    for (int round = 0; round < 2; ++round) {
      deviceAdd(low, 1);
      deviceAdd(*high, 10);
      low.releaseDevice();
      high->releaseDevice();
    }
    deviceAdd(low, 1);
    high.reset();
  }
  BOOST_CHECK_EQUAL(std::ranges::count(std::span(values).first(kHalf), 3), kHalf);
  BOOST_CHECK_EQUAL(std::ranges::count(std::span(values).last(kHalf), 20), kHalf);
}

BOOST_AUTO_TEST_CASE(theMemoryIsFreeOnceTheSpanIsGone) {
  std::vector<int> values(1000, 1);
  Ints copy(1000);
  deviceCopy(copy, MirroredSpan(values));
  std::ranges::fill(values, 7);
  BOOST_CHECK_EQUAL(deviceSum(copy), 1000);
}

BOOST_AUTO_TEST_CASE(movingKeepsChangesAndAssigningWritesBack) {
  std::vector<int> first{1, 2};
  std::vector<int> second{5, 6};
  MirroredSpan a(first);
  deviceAdd(a, 1);
  MirroredSpan b(std::move(a));
  CHECK_TRAFFIC(.up = 8);
  a.distribute(Distribution::single(0));  // NOLINT(bugprone-use-after-move)
  BOOST_CHECK(a.empty() && Ints().distribution() == Distribution::blocks());
  b = MirroredSpan(second);
  CHECK_VALUES(first, 2, 3);
  CHECK_VALUES(b, 5, 6);
}

BOOST_AUTO_TEST_CASE(aSliceThatOutlivesItsSpanLosesNothing) {
  std::vector<int> values{1, 2, 3, 4};
  std::optional<Slice<int>> tail;
  mirrored::HostView<const int> elsewhere;
  {
    MirroredSpan span(values);
    deviceAdd(span, 1);
    tail.emplace(span.slice(2, 2));
    elsewhere = span.slice(0, 1).hostRead();
  }
  CHECK_VALUES(values, 2, 3, 4, 5);
  values[3] = 50;
  deviceAdd(*tail, 1);
  tail.reset();
  elsewhere.close();
  CHECK_VALUES(values, 2, 3, 5, 51);
}

BOOST_AUTO_TEST_CASE(aViewThatOutlivesItsSpanIsWrittenBackWhenItCloses) {
  std::vector<int> values{1, 2, 3, 4};
  mirrored::DeviceView<int> view;
  {
    MirroredSpan span(values);
    deviceAdd(span, 1);
    view = span.slice(0, 2).deviceReadWrite();
  }
  BOOST_CHECK_EQUAL(values[3], 5);
  view.close();
  CHECK_VALUES(values, 2, 3, 4, 5);
}

BOOST_AUTO_TEST_CASE(aSpanCanBeSeenAsAGrid) {
  std::vector<int> values = counting(6);
  MirroredSpan span(values);
  mirrored::GridSlice<int> grid(span, {2, 3});
  deviceFill(grid.rows(1, 1).flat(), 9);
  BOOST_CHECK_EQUAL(grid.get(1, 2), 9);
  CHECK_VALUES(span, 0, 1, 2, 9, 9, 9);
}

BOOST_AUTO_TEST_CASE(badMemoryIsRefusedAndNoneIsFine) {
  int one = 0;
  BOOST_CHECK_EXCEPTION(MirroredSpan<int>(nullptr, 3), std::invalid_argument, says("null pointer"));
  BOOST_CHECK_THROW(MirroredSpan<int>(&one, SIZE_MAX), std::length_error);
  MirroredSpan<int> none(nullptr, 0);
  deviceAdd(none, 1);
  BOOST_CHECK_EQUAL(deviceSum(none), 0);
  BOOST_CHECK(none.begin() == none.end());
}

BOOST_AUTO_TEST_SUITE_END()
