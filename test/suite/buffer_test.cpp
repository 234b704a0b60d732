#include <random>

#include "buffers.hpp"

namespace {

std::span<const std::byte> bytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

std::string textOf(const DeviceMemory& memory) {
  std::string text(memory.size(), '?');
  memory.copyToHost(text.data(), text.size());
  return text;
}

template <class Target, class Source>
concept Uploads = requires(Target& target, Source& source) { target.copyFromHost(source); };

template <class Pointer>
concept IsADeviceAddress =
    requires(DeviceMemory& memory, Pointer p) { memory.copyFromDevice(p, 8); };

}  // namespace

static_assert(Uploads<DeviceBuffer<int>, mirrored::HostView<const int>> &&
              !Uploads<DeviceBuffer<int>, Ints>);
static_assert(!std::constructible_from<DeviceBuffer<int>, Ints&>);
static_assert(IsADeviceAddress<int*> && !IsADeviceAddress<DeviceMemory*>);
static_assert(!std::is_copy_constructible_v<DeviceMemory> &&
              std::is_nothrow_move_constructible_v<DeviceMemory>);
static_assert(!std::is_copy_constructible_v<DeviceBuffer<int>> &&
              std::is_nothrow_move_assignable_v<DeviceBuffer<int>>);

BOOST_FIXTURE_TEST_SUITE(buffers, Fresh)

BOOST_AUTO_TEST_CASE(aManagerSaysWhichDeviceItServes) {
  for (int device = 0; device < devices; ++device) {
    const MemoryManager manager = context.memoryManager(device);
    BOOST_CHECK_EQUAL(manager.device(), device);
    BOOST_CHECK_EQUAL(manager.cudaOrdinal(), context.cudaOrdinal(device));
    const DeviceMemory memory = manager.allocate(10, 8);
    BOOST_CHECK(memory.device() == device && memory.context() == context);
    BOOST_CHECK_EQUAL(context.allocatedBytes(device), 16);
  }
  BOOST_CHECK_EXCEPTION(static_cast<void>(context.memoryManager(devices)), std::invalid_argument,
                        says("no device"));
  BOOST_CHECK_THROW(DeviceMemory(0, context, -1), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(aManagerCopiesIntoNewAndGivenMemory) {
  const MemoryManager first = context.memoryManager();
  const MemoryManager last = context.memoryManager(devices - 1);
  const std::size_t across = devices > 1 ? 5 : 0;
  DeviceMemory a = first.copyHostToDevice(bytesOf("hello"));
  DeviceMemory b = last.copyDeviceToDevice(a);
  BOOST_CHECK_EQUAL(b.device(), devices - 1);
  CHECK_SAME(last.copyDeviceToHost(b), bytesOf("hello"));
  CHECK_TRAFFIC(.up = 5, .down = 5, .across = across);

  last.copyHostToDevice(b, bytesOf("world"));
  first.copyDeviceToDevice(a, b);
  std::array<std::byte, 5> back{};
  first.copyDeviceToHost(back, a);
  CHECK_SAME(back, bytesOf("world"));
  CHECK_TRAFFIC(.up = 5, .down = 5, .across = across);
  BOOST_CHECK_EQUAL(last.copyDeviceToDevice(first.allocate(5, 64)).allocatedBytes(), 64);
}

BOOST_AUTO_TEST_CASE(aSizeMismatchThrowsAndNeverTruncates) {
  const MemoryManager manager = context.memoryManager();
  DeviceMemory memory = manager.copyHostToDevice(bytesOf("abcd"));
  for (const std::string other : {"xyz", "vwxyz"}) {
    std::vector<std::byte> target(other.size());
    BOOST_CHECK_EXCEPTION(manager.copyHostToDevice(memory, bytesOf(other)), std::invalid_argument,
                          says("bytes, the target 4"));
    BOOST_CHECK_THROW(manager.copyDeviceToHost(target, memory), std::invalid_argument);
    BOOST_CHECK_THROW(manager.copyDeviceToDevice(memory, manager.copyHostToDevice(bytesOf(other))),
                      std::invalid_argument);
    CHECK_SAME(target, std::vector<std::byte>(other.size()));
  }
  BOOST_CHECK_EQUAL(textOf(memory), "abcd");
}

BOOST_AUTO_TEST_CASE(foreignMemoryIsRefused) {
  const Context other(specOf(2));
  DeviceMemory ours(4);
  DeviceMemory theirs(4, other, 1);
  BOOST_CHECK_EXCEPTION(ours.copyFromDevice(theirs), std::invalid_argument, says("contexts"));
  BOOST_CHECK_EXCEPTION(other.memoryManager(0).copyHostToDevice(theirs, bytesOf("abcd")),
                        std::invalid_argument, says("serves device 0"));
}

BOOST_AUTO_TEST_CASE(aReleasedPointerLivesUntilItIsFreed) {
  const MemoryManager manager = context.memoryManager(devices - 1);
  DeviceMemory memory = manager.copyHostToDevice(bytesOf("kept"));
  void* const raw = memory.release();
  BOOST_CHECK(memory.empty() && memory.data() == nullptr && memory.release() == nullptr);
  memory = manager.allocate(4);
  memory.copyFromDevice(raw, 4);
  BOOST_CHECK_EQUAL(textOf(memory), "kept");
  BOOST_CHECK_EQUAL(context.allocatedBytes(devices - 1), 8);
  BOOST_CHECK_THROW(manager.free(memory.data()), std::invalid_argument);
  manager.free(raw);
  manager.free(nullptr);
  BOOST_CHECK_EQUAL(context.allocatedBytes(devices - 1), 4);
  BOOST_CHECK_EXCEPTION(manager.free(raw), std::invalid_argument, says("freed already"));
}

BOOST_AUTO_TEST_CASE(sizesAreRoundedUpToThePad) {
  for (const auto& [bytes, pad, allocated] : std::vector<std::array<std::size_t, 3>>{
           {1, 1, 1}, {100, 64, 128}, {128, 64, 128}, {129, 64, 192}, {10, 7, 14}, {0, 64, 0}}) {
    const DeviceMemory memory(bytes, pad);
    BOOST_CHECK_EQUAL(memory.size(), bytes);
    BOOST_CHECK_EQUAL(memory.allocatedBytes(), allocated);
    BOOST_CHECK_EQUAL(context.allocatedBytes(), allocated);
    BOOST_CHECK_EQUAL(reinterpret_cast<std::uintptr_t>(memory.data()) % 256, 0);
  }
}

BOOST_AUTO_TEST_CASE(impossibleSizesAreRefused) {
  BOOST_CHECK_EXCEPTION(DeviceMemory(8, 0), std::invalid_argument, says("padToMultiple is 0"));
  BOOST_CHECK_THROW(DeviceMemory(0, 0), std::invalid_argument);
  BOOST_CHECK_THROW(DeviceMemory(SIZE_MAX - 3, 256), std::length_error);
  BOOST_CHECK_THROW(DeviceBuffer<double>(SIZE_MAX / 8 + 2), std::length_error);
  BOOST_CHECK_EXCEPTION(DeviceMemory(std::size_t{1} << 50), OutOfMemory,
                        says("1125899906842624 bytes on device 0"));
  BOOST_CHECK_THROW(DeviceMemory{SIZE_MAX}, OutOfMemory);
  BOOST_CHECK_THROW(DeviceMemory(1, SIZE_MAX), OutOfMemory);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 0);
}

BOOST_AUTO_TEST_CASE(emptyMemoryDoesNothing) {
  DeviceMemory memory(0);
  memory.memset(1);
  memory.copyFromHost(nullptr, 0);
  memory.copyToHost(nullptr, 0);
  memory.copyFromDevice(DeviceMemory(0));
  BOOST_CHECK(memory.data() == nullptr);
  BOOST_CHECK(context.memoryManager().copyDeviceToHost(memory).empty());
  BOOST_CHECK(DeviceBuffer<int>().clone().empty());
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(copiesAndFillsTakeOffsets) {
  DeviceMemory memory(8, 12);
  memory.memset('.');
  memory.copyFromHost("ab", 2, 1);
  memory.memset('x', 2, 6);
  memory.copyFromDevice(memory, 2, 3, 1);
  BOOST_CHECK_EQUAL(textOf(memory), ".abab.xx");
  std::string part(3, '?');
  memory.copyToHost(part.data(), 3, 4);
  BOOST_CHECK_EQUAL(part, "b.x");
  DeviceMemory padded(12);
  padded.copyFromDevice(memory.data(), 12);
  BOOST_CHECK_EQUAL(textOf(padded), ".abab.xx....");
}

BOOST_AUTO_TEST_CASE(badRangesChangeNothing) {
  DeviceMemory memory(4, 16);
  memory.copyFromHost("abcd", 4);
  char text[8] = {};
  BOOST_CHECK_EXCEPTION(memory.copyFromHost(text, 2, 3), std::out_of_range, says("exceed the 4"));
  BOOST_CHECK_THROW(memory.copyFromHost(text, 2, SIZE_MAX), std::out_of_range);
  BOOST_CHECK_THROW(memory.copyToHost(text, 5), std::out_of_range);
  BOOST_CHECK_THROW(memory.memset(0, SIZE_MAX, 2), std::out_of_range);
  BOOST_CHECK_THROW(memory.copyFromDevice(DeviceMemory(2), 2, 0, 1), std::out_of_range);
  BOOST_CHECK_EXCEPTION(memory.copyFromDevice(memory, 3, 1, 0), std::invalid_argument,
                        says("overlap"));
  memory.copyFromDevice(memory);
  BOOST_CHECK_EQUAL(textOf(memory), "abcd");
}

BOOST_AUTO_TEST_CASE(memoryMovesAndIsSharedAndFreedOnce) {
  DeviceMemory first = context.memoryManager().copyHostToDevice(bytesOf("ours"));
  auto owner = std::make_shared<DeviceMemory>(100, 64);
  *owner = std::move(first);
  BOOST_CHECK(first.empty());  // NOLINT(bugprone-use-after-move)
  std::shared_ptr<const DeviceMemory> reader = owner;
  owner.reset();
  BOOST_CHECK_EQUAL(textOf(*reader), "ours");
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 4);
  reader.reset();
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 0);
}

BOOST_AUTO_TEST_CASE(aBufferAllocatesExactlyWhatItNeeds) {
  struct Odd {
    char bytes[7];
  };
  const DeviceBuffer<Odd> odd(3);
  const DeviceBuffer<double> numbers(1001);
  BOOST_CHECK_EQUAL(odd.size(), 3);
  BOOST_CHECK_EQUAL(numbers.memory().allocatedBytes(), 8008);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 8008 + 21);
}

BOOST_AUTO_TEST_CASE(aBufferCanExceed4GiB, *boost::unit_test::disabled()) {
  constexpr std::size_t kCount = (std::size_t{1} << 30) + 3;
  DeviceBuffer<int> buffer(kCount);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 4 * kCount);
  buffer.copyFromHost(std::vector{9, 9}, Offset(kCount - 2));
  buffer.zeroMemory();
  buffer.copyFromHost(std::vector{7}, Offset(kCount - 1));
  buffer.copyFromDevice(buffer, 2, 0, kCount - 2);
  std::vector<int> head(3);
  buffer.copyToHost(head, Offset(0));
  CHECK_VALUES(head, 0, 7, 0);
}

BOOST_AUTO_TEST_CASE(aNullPointerIsRefused) {
  const int* const null = nullptr;
  BOOST_CHECK_EXCEPTION(DeviceBuffer<int>(null, 3), std::invalid_argument, says("null pointer"));
  DeviceBuffer<int> buffer(std::vector{1, 2, 3});
  BOOST_CHECK_THROW(buffer.copyFromHost(null, 3), std::invalid_argument);
  BOOST_CHECK_THROW(buffer.copyFromDevice(null, 3), std::invalid_argument);
  BOOST_CHECK_THROW(buffer.copyToHost(nullptr, 3), std::invalid_argument);
  BOOST_CHECK_THROW(buffer.copyToDevice(nullptr, 3), std::invalid_argument);
  CHECK_SAME(contentsOf(buffer), (std::vector{1, 2, 3}));
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 12);
}

BOOST_AUTO_TEST_CASE(aBufferChecksElementsBeforeTheyOverflowAsBytes) {
  DeviceBuffer<int> buffer(3);
  std::vector<int> two(2);
  BOOST_CHECK_EXCEPTION(buffer.copyFromHost(two), std::invalid_argument, says("2 elements, not 3"));
  BOOST_CHECK_THROW(buffer.copyToHost(two), std::invalid_argument);
  BOOST_CHECK_THROW(buffer.copyFromDevice(DeviceBuffer<int>(4)), std::invalid_argument);
  BOOST_CHECK_THROW(buffer.copyFromHost(two, Offset(SIZE_MAX / 4 + 1)), std::out_of_range);
  BOOST_CHECK_THROW(buffer.copyToHost(two.data(), SIZE_MAX / 4 + 2), std::out_of_range);
}

// NOLINTBEGIN(modernize-use-nullptr)
BOOST_AUTO_TEST_CASE(aTrailingZeroIsTheDefaultStream) {
  DeviceMemory memory(2);
  memory.memset('x', 0);
  BOOST_CHECK_EQUAL(textOf(memory), "xx");
  DeviceBuffer<int> buffer(3);
  buffer.copyFromDevice(DeviceBuffer<int>(counting(3)), 0);
  CHECK_SAME(contentsOf(buffer), counting(3));
  std::vector<int> two(2);
  BOOST_CHECK_THROW(buffer.copyToHost(two, 0), std::invalid_argument);
}
// NOLINTEND(modernize-use-nullptr)

BOOST_AUTO_TEST_CASE(anArrayIsCopiedWholeAtAnOffset) {
  const DeviceBuffer<int> buffer(counting(10));
  int part[2] = {};
  buffer.copyToHost(part, Offset(8));
  CHECK_VALUES(std::span(part), 8, 9);
}

BOOST_AUTO_TEST_CASE(aCloneIsIndependentAndStaysOnItsDevice) {
  DeviceBuffer<int> buffer(std::vector{1, 2, 3}, context, devices - 1);
  const DeviceBuffer<int> copy = buffer.clone();
  buffer.zeroMemory();
  CHECK_TRAFFIC(.up = 12);
  BOOST_CHECK_EQUAL(copy.device(), devices - 1);
  CHECK_SAME(contentsOf(copy), (std::vector{1, 2, 3}));
  CHECK_SAME(contentsOf(buffer), (std::vector{0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(aBufferExchangesWithAVectorOnTheDevice) {
  Ints v(100);
  deviceFill(v, 4);
  DeviceBuffer<int> buffer(100);
  if (const auto view = v.deviceRead(); !view.empty()) buffer.copyFromDevice(view.data(), 100);
  deviceFill(v, 1);
  if (const auto view = v.deviceReadWrite(); !view.empty())
    buffer.copyToDevice(view.data(), 10, 90);
  BOOST_CHECK_EQUAL(deviceSum(v), 130);
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(buffersEvictVectorsAndAreNeverEvicted,
                     *boost::unit_test::precondition(withCopies)) {
  context.setMemoryLimit(4000);
  Ints v(600);
  deviceFill(v, 2);
  BOOST_CHECK_THROW(DeviceMemory(4001), OutOfMemory);
  CHECK_TRAFFIC();
  const DeviceBuffer<int> buffer(counting(900));
  CHECK_TRAFFIC(.up = 3600, .down = 2400);
  BOOST_CHECK_EXCEPTION(DeviceMemory(401), OutOfMemory, says("at most 400"));
  BOOST_CHECK_EQUAL(deviceSum(v), 1200);  // streamed through what is left
  context.setMemoryLimit(0);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 3600);
  CHECK_SAME(contentsOf(buffer), counting(900));
}

BOOST_AUTO_TEST_CASE(randomCopiesAgreeWithAModel) {
  constexpr std::size_t kSize = 500;
  std::mt19937 random(4);
  std::vector<std::vector<int>> models(5, counting(kSize));
  std::vector<DeviceBuffer<int>> buffers;
  buffers.reserve(models.size());
  for (int k = 0; k < 5; ++k) buffers.emplace_back(models[0], context, k % devices);
  for (int step = 0; step < 300; ++step) {
    const std::size_t to = random() % 5;
    const std::size_t from = random() % 5;
    const std::size_t count = random() % kSize;
    const std::size_t offset = random() % (kSize - count);
    const std::size_t sourceOffset = random() % (kSize - count);
    if (to == from) {
      std::generate_n(&models[to][offset], count, [&] { return static_cast<int>(random() / 2); });
      buffers[to].copyFromHost(&models[to][offset], count, offset);
    } else {
      std::copy_n(&models[from][sourceOffset], count, &models[to][offset]);
      buffers[to].copyFromDevice(buffers[from], count, offset, sourceOffset);
    }
    BOOST_REQUIRE(sameValues(contentsOf(buffers[to]), models[to]));
  }
}

static_assert(std::is_convertible_v<mirrored::Span<int>, mirrored::Span<const int>>);
static_assert(!std::is_convertible_v<mirrored::Span<const int>, mirrored::Span<int>>);

BOOST_AUTO_TEST_SUITE_END()
