#include <map>

#include "buffers.hpp"

namespace {

/// Hands out pieces of one slab, from another context, up to a budget of live bytes.
class Slab final : public mirrored::Allocator {
 public:
  explicit Slab(const Context& from) : memory_(8 << 20, from) {}

  void* allocate(std::size_t bytes, CUstream_st* /*stream*/) override {
    if (liveBytes + bytes > budget) {
      if (throws) throw std::bad_alloc();
      return nullptr;
    }
    void* const memory = static_cast<std::byte*>(memory_.data()) + used_ + skew;
    used_ += (bytes + skew) / 256 * 256 + 256;
    BOOST_REQUIRE_LE(used_, memory_.size());
    live[memory] = bytes;
    liveBytes += bytes;
    return memory;
  }

  // Wipes the memory at once, as a reuse by an allocator that knows no streams would.
  void deallocate(void* memory, std::size_t bytes, CUstream_st* /*stream*/) noexcept override {
    mistakes += live[memory] != bytes;
    live.erase(memory);
    liveBytes -= bytes;
    const auto offset = static_cast<std::byte*>(memory) - static_cast<std::byte*>(memory_.data());
    memory_.memset(0xFF, bytes, static_cast<std::size_t>(offset));
    memory_.copyToHost(&lastByte_, 1);
  }

  std::map<void*, std::size_t> live;
  std::size_t liveBytes = 0;
  std::size_t budget = SIZE_MAX;
  std::size_t skew = 0;
  bool throws = false;
  int mistakes = 0;

 private:
  DeviceMemory memory_;
  std::size_t used_ = 0;
  char lastByte_ = 0;
};

struct WithSlab {
  WithSlab() { context.memoryManager().setAllocator(slab); }
  WithSlab(const WithSlab&) = delete;
  WithSlab& operator=(const WithSlab&) = delete;
  ~WithSlab() { BOOST_CHECK(slab->live.empty() && slab->mistakes == 0); }

  Context context{specOf(2)};
  std::shared_ptr<Slab> slab = std::make_shared<Slab>(Context::global());
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(allocators, WithSlab)

BOOST_AUTO_TEST_CASE(vectorsAndBuffersOfItsDeviceUseIt) {
  Ints v(counting(1000), context);
  deviceAdd(v, 1);
  const DeviceBuffer<int> buffer(counting(10), context);
  const DeviceBuffer<int> elsewhere(counting(10), context, 1);
  BOOST_CHECK_EQUAL(slab->liveBytes, 4040);
  BOOST_CHECK_EQUAL(deviceSum(v), 500'500);
  CHECK_SAME(contentsOf(buffer), counting(10));
}

BOOST_AUTO_TEST_CASE(theCpuUsesItForBuffers) {
  const Context cpu("cpu");
  const auto hostSlab = std::make_shared<Slab>(Context("cpu"));
  cpu.memoryManager().setAllocator(hostSlab);
  const DeviceBuffer<int> buffer(counting(10), cpu);
  BOOST_CHECK_EQUAL(hostSlab->liveBytes, 40);
}

BOOST_AUTO_TEST_CASE(memoryGoesBackToWhereItCameFrom) {
  auto fromSlab = std::make_unique<DeviceMemory>(100, context);
  context.memoryManager().setAllocator(nullptr);
  const DeviceMemory fromPool(200, context);
  BOOST_CHECK_EQUAL(slab->liveBytes, 100);
  fromSlab.reset();
  BOOST_CHECK_EQUAL(slab->liveBytes, 0);
  context.memoryManager().setAllocator(slab);
}

BOOST_AUTO_TEST_CASE(anAllocatorMayOwnMemoryOfTheSameContext) {
  struct Single final : mirrored::Allocator {
    explicit Single(const Context& context) : memory(256, context, 1) {}
    void* allocate(std::size_t /*bytes*/, CUstream_st* /*stream*/) override {
      return memory.data();
    }
    void deallocate(void* /*memory*/, std::size_t /*bytes*/,
                    CUstream_st* /*stream*/) noexcept override {}
    DeviceMemory memory;
  };
  const MemoryManager manager = context.memoryManager(1);
  manager.setAllocator(std::make_shared<Single>(context));
  {
    const DeviceMemory piece = manager.allocate(8);
    manager.setAllocator(nullptr);
  }
  BOOST_CHECK_EQUAL(context.allocatedBytes(1), 256);
  manager.setAllocator(nullptr);
  BOOST_CHECK_EQUAL(context.allocatedBytes(1), 0);
}

BOOST_AUTO_TEST_CASE(memoryIsGivenBackOnlyAfterItsLastKernel) {
  Ints copy(1000, context);
  deviceCopy(copy, Ints(1000, 3, context));
  BOOST_CHECK_EQUAL(deviceSum(copy), 3000);
}

BOOST_AUTO_TEST_CASE(aFullAllocatorLeadsToEvictionAndStreaming) {
  slab->budget = 100'000;
  for (const bool throws : {false, true}) {
    slab->throws = throws;
    Ints v(kLarge, 1, context);
    v.distribute(Distribution::single(0));
    deviceAdd(v, 1);
    BOOST_CHECK_THROW(DeviceMemory(100'001, context), OutOfMemory);
    const DeviceMemory all(100'000, context);
    CHECK_SAME(v, std::vector<int>(kLarge, 2));
  }
}

BOOST_AUTO_TEST_CASE(misalignedMemoryIsRefusedAndGivenBack) {
  slab->skew = 16;
  BOOST_CHECK_EXCEPTION(DeviceMemory(8, context), std::invalid_argument, says("aligned to 256"));
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 0);
}

BOOST_AUTO_TEST_SUITE_END()
