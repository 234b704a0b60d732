#include <map>
#include <mirrored/algorithms.hpp>
#include <set>

#include "buffers.hpp"

// What work near the memory limit moves and allocates.

namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

struct Usage {
  std::size_t live = 0;
  std::size_t peak = 0;
  std::size_t total = 0;
};

/// Counts what a device allocates, working memory too. The global context supplies it.
class Meter final : public mirrored::Allocator {
 public:
  explicit Meter(int device) : device_(device % Context::global().deviceCount()) {}

  void* allocate(std::size_t bytes, CUstream_st* /*stream*/) override {
    if (usage.live + bytes > budget) return nullptr;
    DeviceMemory block(bytes, Context::global(), device_);
    void* const memory = block.data();
    blocks_.emplace(memory, std::move(block));
    usage.live += bytes;
    usage.total += bytes;
    usage.peak = std::max(usage.peak, usage.live);
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, CUstream_st* /*stream*/) noexcept override {
    blocks_.erase(memory);
    usage.live -= bytes;
  }

  Usage usage;
  std::size_t budget = SIZE_MAX;

 private:
  int device_;
  std::map<void*, DeviceMemory> blocks_;
};

/// As many devices as are under test, in a context of their own.
struct Limited {
  /// Gives each device a `Meter`.
  [[nodiscard]] std::vector<std::shared_ptr<Meter>> meters() const {
    std::vector<std::shared_ptr<Meter>> all;
    all.reserve(devices);
    for (int device = 0; device < context.deviceCount(); ++device)
      context.memoryManager(device).setAllocator(all.emplace_back(std::make_shared<Meter>(device)));
    return all;
  }

  /// Sets the limit of which `count` ints, shared by the devices, take `percent`.
  void limitTo(std::size_t count, std::size_t percent) const {
    context.setMemoryLimit(count * sizeof(int) * 100 / percent / devices);
  }

  /// The bytes that `work` uploads.
  template <std::invocable Work>
  [[nodiscard]] std::size_t uploadOf(const Work& work) const {
    context.resetStats();
    work();
    return takeTraffic(context).up;
  }

  /// The same, once it has run `before` times.
  template <std::invocable Work>
  [[nodiscard]] std::size_t uploadAfter(int before, const Work& work) const {
    for (int pass = 0; pass < before; ++pass) work();
    return uploadOf(work);
  }

  Context context{specOf(Context::global().deviceCount())};
  std::size_t devices = static_cast<std::size_t>(context.deviceCount());
};

/// Each device has room for 15 sixteenths of its 4 MiB.
struct JustOver : Limited {
  JustOver() { context.setMemoryLimit(4 * kMiB / 16 * 15); }

  std::size_t bytes = 4 * kMiB * devices;
  std::size_t count = bytes / sizeof(int);
};

struct Growing : Limited {
  static constexpr std::size_t kAppends = 100;
  static constexpr std::size_t kEach = 20'000;  ///< The elements of a device at first.

  /// What device 0 allocates for a sum after each append, with a limit and an allocator's budget.
  static std::size_t allocatedToSum(std::size_t limit, std::size_t budget) {
    const Growing own;
    const auto meters = own.meters();
    own.context.setMemoryLimit(limit);
    meters.front()->budget = budget;
    Ints v(own.count, 1, own.context);
    for (std::size_t k = 1; k <= kAppends; ++k) {
      v.push_back(1);
      BOOST_REQUIRE_EQUAL(deviceSum(v), own.count + k);
    }
    return meters.front()->usage.total;
  }

  std::size_t count = kEach * devices;
  std::size_t finalBytes = (count + kAppends) * sizeof(int);
};

struct Columns : Limited {
  static constexpr std::size_t kLimitRows = 4;

  /// Streams a `reduceColumns`, checks its bits, and returns the peak of any device's memory.
  [[nodiscard]] std::size_t mostRowsOnADevice(std::size_t rows, std::size_t width) const {
    std::vector<float> values(rows * width);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = 1 / static_cast<float>(k % 1009 + 1);
    const MirroredVector<float> flat(values, context);
    const mirrored::GridSlice<const float> grid(flat.slice(0, flat.size()), {rows, width});
    MirroredVector<float> atOnce(width, context);
    mirrored::reduceColumns(atOnce, grid, 0.F);
    context.setMemoryLimit(0);

    const auto all = meters();
    const std::size_t rowBytes = width * sizeof(float);
    context.setMemoryLimit(kLimitRows * rowBytes);
    MirroredVector<float> streamed(width, context);
    mirrored::reduceColumns(streamed, grid, 0.F);
    CHECK_SAME(streamed, atOnce);
    std::size_t peak = 0;
    for (const auto& meter : all) peak = std::max(peak, meter->usage.peak);
    return (peak + rowBytes - 1) / rowBytes;
  }
};

struct Below {
  MIRRORED_FN int operator()(mirrored::Window<int> window) const { return window(1, 0); }
};

struct AddFirstOf {
  MIRRORED_FN int operator()(int value, mirrored::Span<const int> all) const {
    return value + all[0];
  }
};

struct IsSeven {
  MIRRORED_FN bool operator()(int value) const { return value == 7; }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(memoryLimit, *boost::unit_test::precondition(withCopies))

BOOST_AUTO_TEST_CASE(theManualsExample) {
  const Context context(specOf(1));
  // [limit]
  context.setMemoryLimit(15 << 20);
  const MirroredVector<int> v(4 << 20, 1, context);  // 16 MiB
  const auto first = mirrored::reduce(v);            // uploads 16 MiB, in chunks
  const auto second = mirrored::reduce(v);           // uploads 1 MiB
  // [limit]
  BOOST_CHECK(first == 4 << 20 && second == first);
  BOOST_CHECK_EQUAL(takeTraffic(context).up, 17 * kMiB);
}

BOOST_FIXTURE_TEST_CASE(anotherSumUploadsLittleMoreThanWhatDoesNotFit, JustOver) {
  const Ints v(count, 1, context);
  const auto sum = [&] { BOOST_CHECK_EQUAL(deviceSum(v), count); };
  BOOST_CHECK_EQUAL(uploadOf(sum), bytes);
  // Which chunks are missing changes with each pass, until they are the first ones.
  for (int pass = 0; pass < 9; ++pass) BOOST_CHECK_LE(uploadOf(sum), bytes / 8);
}

BOOST_FIXTURE_TEST_CASE(soDoesAnotherMapOrScan, JustOver) {
  Ints in(count / 2, 1, context);
  Ints out(count / 2, context);
  BOOST_CHECK_LE(uploadAfter(1, [&] { deviceCopy(out, in); }), bytes / 8);
  BOOST_CHECK_LE(uploadAfter(1, [&] { mirrored::inclusiveScan(out, in); }), bytes / 8);
  BOOST_CHECK_EQUAL(out.get(count / 2 - 1), count / 2);
}

BOOST_FIXTURE_TEST_CASE(soDoesAnotherStencil, JustOver) {
  const std::size_t rows = count / 2 / 256;
  mirrored::MirroredGrid<int> in({rows, 256}, 1, context);
  mirrored::MirroredGrid<int> out(in.extents(), context);
  in(3, 0) = 2;
  const auto step = [&] {
    mirrored::stencil(out, Below{}, in, 1, mirrored::Edge::wrap());
    in.swap(out);
  };
  BOOST_CHECK_LE(uploadAfter(2, step), bytes / 8);
  BOOST_CHECK_EQUAL(in.flat().get(0), 2);
}

BOOST_FIXTURE_TEST_CASE(soDoesAnotherSelection, JustOver) {
  Ints v(count, 1, context);
  v.set(5, 7);
  v.set(count - 1, 7);
  Ints kept(context);
  BOOST_CHECK_LE(uploadAfter(1, [&] { mirrored::copyIf(kept, IsSeven{}, v); }), bytes / 4);
  CHECK_VALUES(kept, 7, 7);
}

BOOST_FIXTURE_TEST_CASE(aSearchBeginsWithTheSlabsThatAreThere, JustOver) {
  const Ints sorted(counting(count), context);
  const Ints needles({5, static_cast<int>(count / 2), static_cast<int>(count - 1)}, context);
  Ints places(3, context);
  const auto search = [&] { mirrored::lowerBound(places, sorted, needles); };
  BOOST_CHECK_LE(uploadAfter(1, search), bytes / 2);
  CHECK_SAME(places, needles);
}

BOOST_FIXTURE_TEST_CASE(arraysThatTakeTurnsEvictOnlyChunksOfEachOther, JustOver) {
  const Ints a(count / 2, 1, context);
  const Ints b(count / 2, 2, context);
  const auto both = [&] { BOOST_CHECK_EQUAL(deviceSum(a) + deviceSum(b), count / 2 * 3); };
  BOOST_CHECK_LE(uploadAfter(2, both), bytes / 4);
}

BOOST_FIXTURE_TEST_CASE(aStreamSparesWhatIsUsedBetweenItsPasses, JustOver) {
  const Ints streamed(count, 1, context);
  const Ints small(1000, 1, context);
  for (int pass = 0; pass < 3; ++pass) {
    BOOST_CHECK_EQUAL(deviceSum(streamed), count);
    const std::size_t upload = uploadOf([&] { deviceSum(small); });
    BOOST_CHECK_EQUAL(upload, pass == 0 ? 1000 * sizeof(int) : 0);
  }
}

BOOST_FIXTURE_TEST_CASE(aStreamTakesTheRoomOfWhatIsNoLongerUsed, JustOver) {
  const Ints old(count, 1, context);
  const Ints v(count, 1, context);
  BOOST_CHECK_EQUAL(deviceSum(old), count);
  BOOST_CHECK_LE(uploadAfter(1, [&] { deviceSum(v); }), bytes / 8);
}

BOOST_FIXTURE_TEST_CASE(aVectorThatCannotGrowBesideItselfIsUploadedTwice, Growing) {
  limitTo(count, 60);
  Ints v(count, 0, context);
  v.set(0, 1);
  const auto grow = [&] {
    for (std::size_t k = 0; k < kAppends; ++k) {
      v.push_back(0);
      deviceAdd(v, 1);
    }
  };
  BOOST_CHECK_LE(uploadOf(grow), 2 * finalBytes);
  BOOST_CHECK_EQUAL(deviceSum(v), 1 + count * kAppends + kAppends * (kAppends + 1) / 2);
}

BOOST_FIXTURE_TEST_CASE(vectorsThatGrowSideBySideShareTheSlack, Growing) {
  limitTo(2 * count, 80);
  Ints in(count, 1, context);
  Ints out(count, context);
  const auto grow = [&] {
    for (std::size_t k = 0; k < kAppends; ++k) {
      in.push_back(1);
      out.push_back(0);
      deviceCopy(out, in);
    }
  };
  BOOST_CHECK_LE(uploadOf(grow), 3 * finalBytes);
  BOOST_CHECK_EQUAL(deviceSum(out), count + kAppends);
}

BOOST_AUTO_TEST_CASE(aVectorWithNoRoomForAllItsSlackGetsSome) {
  const std::size_t room = Growing::kEach * sizeof(int) * 100 / 45;
  const std::size_t unlimited = Growing::allocatedToSum(SIZE_MAX, SIZE_MAX);
  BOOST_CHECK_LE(Growing::allocatedToSum(room, SIZE_MAX), 2 * unlimited);
  BOOST_CHECK_LE(Growing::allocatedToSum(SIZE_MAX, room), 2 * unlimited);
}

BOOST_AUTO_TEST_CASE(aVectorThatGrowsBetweenSortsGetsSlack) {
  const Context one(specOf(1));
  Ints v(Growing::kEach, 1, one);
  std::set<const int*> places;
  for (int round = 0; round < 12; ++round) {
    v.push_back(round);
    mirrored::sort(v);
    const auto view = v.deviceRead();
    if (round >= 4) places.insert(view.data());
  }
  BOOST_CHECK_EQUAL(places.size(), 1);
}

BOOST_AUTO_TEST_CASE(slackLeavesRoomForAnotherView) {
  constexpr std::size_t kEach = Growing::kEach;
  const Context one(specOf(1));
  one.setMemoryLimit(100 * kEach * sizeof(int));
  Ints a(55 * kEach, 1, one);
  Ints b(40 * kEach, one);
  for (int round = 0; round < 4; ++round) {
    deviceAdd(a, 1);
    a.push_back(1);
    const auto first = a.deviceRead();
    BOOST_CHECK_NO_THROW(b.deviceWrite().close());
  }
}

BOOST_AUTO_TEST_CASE(slackGivesWayToOperandsThatFitWithoutIt) {
  const Context one(specOf(1));
  one.setMemoryLimit(100 * Growing::kEach * sizeof(int));
  Ints a(35 * Growing::kEach, 1, one);
  for (int round = 0; round < 5; ++round) a.push_back(1), deviceAdd(a, 1);
  Ints b(55 * Growing::kEach, 1, one);
  for (int round = 0; round < 2; ++round) {
    takeTraffic(one);
    mirrored::map(b, AddFirstOf{}, b, mirrored::whole(a));
  }
  BOOST_CHECK_EQUAL(takeTraffic(one), Traffic{});
  BOOST_CHECK_EQUAL(b.get(0), 13);
}

BOOST_AUTO_TEST_CASE(arraysThatViewsNeedAreNotCutIntoChunks) {
  const Context one(specOf(1));
  one.setMemoryLimit(4 * kMiB);
  const Ints a(kMiB / 10 * 9, 1, one);
  const Ints b(a.size(), 2, one);
  for (int round = 0; round < 4; ++round) {
    takeTraffic(one);
    for (const Ints* const v : {&a, &b}) deviceSum(*v), v->deviceRead().close();
  }
  BOOST_CHECK_EQUAL(takeTraffic(one).up, 2 * a.size() * sizeof(int));
}

// Narrow rows pass between devices together, so there the first needs room for two stacks.
BOOST_FIXTURE_TEST_CASE(streamedColumnsKeepARowForEachLevelOfTheirTree, Columns) {
  BOOST_CHECK_LE(mostRowsOnADevice(1000, 256), kLimitRows + (devices == 1 ? 10 : 20));
}

BOOST_FIXTURE_TEST_CASE(wideRowsPassBetweenDevicesOneAtATime, Columns) {
  BOOST_CHECK_LE(mostRowsOnADevice(31, 40'000), kLimitRows + 5);
}

BOOST_AUTO_TEST_SUITE_END()
