// What else a process may be doing with CUDA, and what only a real GPU gets wrong.

#include <cuda.h>

#include <complex>
#include <cuda/std/complex>
#include <mirrored/skeletons/map.hpp>
#include <optional>

#include "buffers.hpp"
#include "child.hpp"
#include "other_threads_capture.cuh"
#include "user_stream.cuh"

namespace {

bool isPinned(const void* address) {
  cudaPointerAttributes attributes{};
  REQUIRE_CUDA(cudaPointerGetAttributes(&attributes, address));
  return attributes.type == cudaMemoryTypeHost;
}

template <class Function>
Function* driverCall(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  REQUIRE_CUDA(cudaGetDriverEntryPointByVersion(name, &address, 11000, cudaEnableDefault));
#else
  REQUIRE_CUDA(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault));
#endif
  return reinterpret_cast<Function*>(address);
}

// [local]
struct SquaresALocalComplex {
  MIRRORED_FN float operator()(float x) const {
    const std::complex<float> z(x, 4);
    return (z * z).real();
  }
};

// [local]

int hostOnlyTwice(int x) { return 2 * x; }

struct CallsAnUnmarkedHelper {
  MIRRORED_DETAIL_ANY_SPACE  // keeps nvcc from warning
  template <class T>
  MIRRORED_FN T operator()(T x) const {
    return hostOnlyTwice(x);
  }
};

struct SquareAnything {
  template <class T>
  MIRRORED_FN T operator()(T z) const {
    return z * z;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(process, Fresh)

BOOST_AUTO_TEST_CASE(everythingWorksWhileAnotherThreadCaptures) {
  constexpr std::size_t kPinned = std::size_t{16} << 20;
  const OtherThreadsCapture capture(cudaStreamCaptureModeGlobal);
  const Context own(specOf(devices));
  for (const int value : {1, 2}) {
    std::optional<Ints> v(std::in_place, kPinned, value, own);
    const int* const pages = std::as_const(*v).data();
    BOOST_CHECK_EQUAL(deviceSum(*v), value * kPinned);
    BOOST_CHECK(isPinned(pages));
    deviceAdd(*v, 1);
    BOOST_CHECK_EQUAL(v->get(5), value + 1);
    v.reset();
    BOOST_CHECK(!isPinned(pages));
  }
}

BOOST_AUTO_TEST_CASE(aBufferWaitsForOtherStreamsDuringACapture) {
  const UserStream stream;
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
    std::optional<DeviceBuffer<int>> buffer(std::in_place, 1024);
    delay(stream.handle);
    REQUIRE_CUDA(cudaMemsetAsync(buffer->data(), 1, 4096, stream.handle));
    {
      const OtherThreadsCapture capture(mode);
      buffer.reset();
    }
    BOOST_CHECK_EQUAL(cudaStreamQuery(stream.handle), cudaSuccess);
  }
}

BOOST_AUTO_TEST_CASE(anotherContextMayBeCurrent) {
  Ints before(kShared, 1);
  CUcontext other = nullptr;
  BOOST_REQUIRE_EQUAL(
      (driverCall<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate")(&other, 0, 0)),
      CUDA_SUCCESS);
  before[5000] = 2;
  BOOST_CHECK_EQUAL(deviceSum(before), kShared + 1);
  BOOST_CHECK_EXCEPTION(static_cast<void>(before.deviceRead()), std::invalid_argument,
                        says("another CUDA context"));
  {
    Ints within(kShared, 1, Context("cuda"));
    deviceAdd(within, 1);
    within.deviceRead().close();
    BOOST_CHECK_EQUAL(deviceSum(within), 2 * kShared);
  }
  CUcontext current = nullptr;
  driverCall<CUresult(CUcontext*)>("cuCtxGetCurrent")(&current);
  BOOST_CHECK_EQUAL(current, other);
  driverCall<CUresult(CUcontext)>("cuCtxDestroy")(other);
}

CHILD_CASE(resetAtTheEnd) {
  static Ints v(8'000'000, 1);
  static const DeviceBuffer<int> buffer(counting(3));
  BOOST_CHECK_EQUAL(deviceSum(v), 8'000'000);
  REQUIRE_CUDA(cudaDeviceReset());
  BOOST_CHECK_EXCEPTION(deviceSum(v), mirrored::DeviceError, says("has been reset"));
  BOOST_CHECK_EQUAL(deviceSum(Ints(5, 1, Context("cuda"))), 5);
  std::exit(0);  // as the end of main does; the fixture would use the context
}

BOOST_AUTO_TEST_CASE(aProgramEndsCleanlyAfterAReset) {
  const ChildRun run = runChild("resetAtTheEnd");
  requirePassed(run);
  BOOST_CHECK_MESSAGE(!run.says("error"), run.output);
}

CHILD_CASE(squareBothKindsOfComplex) {
  MirroredVector<cuda::std::complex<float>> good{{3, 4}};
  mirrored::map(good, SquareAnything{}, good);
  BOOST_CHECK(good.deviceChanged() && good.get(0) == cuda::std::complex<float>(-7, 24));

  using Standard = std::complex<float>;
  MirroredVector<Standard> standard{{3, 4}};
  mirrored::map(standard, SquareAnything{}, standard);
  BOOST_CHECK(standard.hostValid() && standard.get(0) == Standard(-7, 24));

  const DeviceBuffer<Standard> buffer(std::vector{Standard(5, 6)});
  const Standard* const from = buffer.data();
  mirrored::map(standard, [from] MIRRORED_FN() { return *from; });
  BOOST_CHECK(standard.deviceChanged() && standard.get(0) == Standard(5, 6));
}

BOOST_AUTO_TEST_CASE(stdComplexRunsOnTheHostAndSaysSo) {
  const ChildRun run = runChild("squareBothKindsOfComplex");
  requirePassed(run);
  checkSays(run, "so it runs on the host. Use cuda::std::complex");
  checkSays(run, "so it cannot run on the host");
}

BOOST_AUTO_TEST_CASE(verifyingFindsWhatNvccLeavesOut) {
  const Context verified = contextWith("MIRRORED_VERIFY", "1", specOf(devices));
  MirroredVector<float> reals(kShared, 3.F, verified);
  BOOST_CHECK_EXCEPTION(mirrored::map(reals, SquaresALocalComplex{}, reals), mirrored::WrongResult,
                        says("where the host computes -7"));
  Ints out(kShared, verified);
  BOOST_CHECK_EXCEPTION(mirrored::map(out, CallsAnUnmarkedHelper{}, Ints(kShared, 21, verified)),
                        mirrored::WrongResult, says("where the host computes 42"));
}

BOOST_AUTO_TEST_CASE(verifyingExcusesTheGpusOwnRounding) {
  const Context verified = contextWith("MIRRORED_VERIFY", "1", specOf(devices));
  MirroredVector<float> noise(kShared, verified);
  MirroredVector<std::uint8_t> shades(kShared, verified);
  Ints escapes(kShared, verified);
  for (int round = 1; round <= 100; ++round) {
    const auto compute = [round] MIRRORED_FN(std::size_t i) {
      const float x = static_cast<float>(i * round % 9973) / 4000 - 2;
      const float y = static_cast<float>(i) / kShared;
      int steps = 0;
      for (float a = 0, b = 0; steps < 500 && a * a + b * b < 4; ++steps)
        b = 2 * std::exchange(a, a * a - b * b + x) * b + y;
      return std::tuple(sinf(x) * sinf(x) + cosf(x) * cosf(x) - 1,
                        static_cast<std::uint8_t>(255 * expf(-x * x) * y), steps);
    };
    BOOST_REQUIRE_NO_THROW(
        mirrored::map(mirrored::tie(noise, shades, escapes), compute, mirrored::indices(kShared)));
  }
}

BOOST_AUTO_TEST_SUITE_END()
