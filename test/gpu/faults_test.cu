// Real faults. Those that would harm other tests happen in a child process.

#include <dlfcn.h>

#include <mirrored/skeletons/map.hpp>

#include "buffers.hpp"
#include "child.hpp"
#include "user_stream.cuh"

namespace {

bool pinningFails = false;
std::size_t refusedPins = 0;

struct TrapAtTwo {
  MIRRORED_FN int operator()(int x) const {
#ifdef __CUDA_ARCH__
    if (x == 2) __trap();
#endif
    return x + 1;
  }
};

/// Takes all of the GPU's memory but `spared` bytes or a little less.
class Hog {
 public:
  explicit Hog(std::size_t spared) {
    void* kept = nullptr;
    REQUIRE_CUDA(cudaMalloc(&kept, spared));
    for (std::size_t bytes = std::size_t{1} << 36; bytes >= 256; bytes /= 2) {
      for (void* piece = nullptr; cudaMalloc(&piece, bytes) == cudaSuccess;)
        pieces_.push_back(piece);
    }
    cudaGetLastError();
    REQUIRE_CUDA(cudaFree(kept));
  }
  Hog(const Hog&) = delete;
  Hog& operator=(const Hog&) = delete;
  ~Hog() {
    for (void* const piece : pieces_) cudaFree(piece);
  }

 private:
  std::vector<void*> pieces_;
};

void moveEveryWay(Ints& v) {
  std::vector<int> expected(v.cbegin(), v.cend());
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < v.size(); i += 5000) ++v[i], ++expected[i];
    deviceAdd(v, 1);
    for (int& x : expected) ++x;
    BOOST_CHECK_EQUAL(deviceSum(v),
                      std::accumulate(expected.begin(), expected.end(), std::int64_t{}));
    CHECK_SAME(v, expected);
  }
  REQUIRE_CUDA(cudaGetLastError());
}

}  // namespace

// The linker, or for a shared library the loader, sends the library's calls here. No limit that a
// test can set makes CUDA refuse to pin.
#ifdef SHARED_CUDART
#define WRAPPER(name) name
#define REAL(name) reinterpret_cast<decltype(&__real_##name)>(dlsym(RTLD_NEXT, #name))
#else
#define WRAPPER(name) __wrap_##name
#define REAL(name) __real_##name
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
cudaError_t __real_cudaHostAlloc(void** memory, std::size_t bytes, unsigned flags);
cudaError_t __real_cudaHostRegister(void* memory, std::size_t bytes, unsigned flags);

cudaError_t WRAPPER(cudaHostAlloc)(void** memory, std::size_t bytes, unsigned flags) {
  refusedPins += pinningFails ? 1 : 0;
  return REAL(cudaHostAlloc)(memory, pinningFails ? std::size_t{1} << 60 : bytes, flags);
}

cudaError_t WRAPPER(cudaHostRegister)(void* memory, std::size_t bytes, unsigned flags) {
  refusedPins += pinningFails ? 1 : 0;
  return REAL(cudaHostRegister)(pinningFails ? nullptr : memory, bytes, flags);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

BOOST_FIXTURE_TEST_SUITE(realFaults, Fresh)

CHILD_CASE(withoutPinning) {
  pinningFails = true;
  Ints v(8'000'000, 1, Context(specOf(devices)));
  moveEveryWay(v);
  BOOST_CHECK_GT(refusedPins, 2);
}

BOOST_AUTO_TEST_CASE(everythingWorksWhenPinningFails) {
  const ChildRun run = runChild("withoutPinning");
  requirePassed(run);
}

BOOST_AUTO_TEST_CASE(memoryThatTheUserPinnedInPartStaysUsable) {
  Ints v(8'000'000, 1);
  int* const middle = v.data() + v.size() / 2;
  REQUIRE_CUDA(cudaHostRegister(middle, 1 << 20, cudaHostRegisterDefault));
  moveEveryWay(v);
  REQUIRE_CUDA(cudaHostUnregister(middle));
}

CHILD_CASE(afterATrap) {
  const bool pins = std::getenv("PINNED") != nullptr;
  Ints v(pins ? 8'000'000 : 5000, 1);
  const Ints bystander{1, 2, 3};
  deviceAdd(v, 1);
  BOOST_REQUIRE_EQUAL(*v.cbegin(), 2);  // so the host has values that are about to be stale
  const auto trapAndDownload = [&] {
    mirrored::map(v, TrapAtTwo{}, v);
    v.copyDeviceToHost();
  };
  using mirrored::DeviceError;
  BOOST_CHECK_EXCEPTION(trapAndDownload(), DeviceError, [](const DeviceError& error) {
    return error.code() == cudaErrorLaunchFailure;
  });
  for (int attempt = 0; attempt < 2; ++attempt) {
    BOOST_CHECK_THROW(static_cast<void>(v.get(0)), DeviceError);
    BOOST_CHECK_THROW(static_cast<void>(v.cbegin()), DeviceError);
    BOOST_CHECK_THROW(static_cast<void>(v.hostRead()), DeviceError);
    BOOST_CHECK_THROW(static_cast<void>(Ints(v).get(0)), DeviceError);
    BOOST_CHECK_THROW(deviceSum(v), DeviceError);
    BOOST_CHECK_THROW(context.synchronize(), DeviceError);
  }
  CHECK_VALUES(bystander, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(aTrapGivesErrorsAndNeverStaleValues) {
  for (const char* const variables : {"", "PINNED=1"}) {
    const ChildRun run = runChild("afterATrap", variables);
    requirePassed(run);
  }
}

// It would starve other tests, so it runs alone, when named.
BOOST_AUTO_TEST_CASE(aFullGpuEvictsStreamsAndRecovers, *boost::unit_test::disabled()) {
  constexpr std::size_t kSpared = std::size_t{512} << 20;
  constexpr std::size_t kLength = kSpared / 2;  // twice as many bytes
  Ints changed(kShared, 1);
  deviceAdd(changed, 1);
  BOOST_REQUIRE_EQUAL(deviceSum(changed), 2 * kShared);
  Ints large(kLength);
  {
    const Hog hog(kSpared);
    BOOST_CHECK_THROW(static_cast<void>(large.deviceWrite()), OutOfMemory);
    BOOST_CHECK_THROW(DeviceBuffer<int>{kLength}, OutOfMemory);
    deviceAdd(large, 3);
    BOOST_CHECK_EQUAL(deviceSum(large), 3 * kLength);
    BOOST_CHECK_EQUAL(deviceSum(changed), 2 * kShared);
    REQUIRE_CUDA(cudaGetLastError());
  }
  large.deviceRead().close();
  BOOST_CHECK_EQUAL(deviceSum(large), 3 * kLength);
}

BOOST_AUTO_TEST_SUITE_END()
