#include "runtime/jobs/host_fallback.hpp"

#include <cstdio>
#include <cstring>

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kComplexProblem =
    "the call uses std::complex, whose arithmetic nvcc leaves out of GPU code, ";

template <Printable... Parts>
void sayOnce(std::once_flag& once, const char* operation, const Parts&... parts) {
  std::call_once(once, [&] {
    std::fputs(message(operation, parts..., " This is said only once.\n").c_str(), stderr);
  });
}

}  // namespace

bool holdsDeviceAddress(Runtime& runtime, const UserCode& code) {
  for (std::span<const std::byte> rest : code.objects) {
    for (; rest.size() >= sizeof(void*); rest = rest.subspan(sizeof(void*))) {
      const void* address = nullptr;
      std::memcpy(static_cast<void*>(&address), rest.data(), sizeof(void*));
      if (runtime.device(0).backend.isDeviceAddress(address)) return true;
    }
  }
  return false;
}

std::optional<Waste> whyNotOnGpu(Runtime& runtime, const Job& job, const KernelRef& kernel) {
  if (runtime.kind != DeviceKind::cuda) return {};
  if (!job.hasGpuCode) return Waste::ranOnHost;
  const UserCode code = kernel.userCode();
  if (!code.usesStdComplex) return {};
  if (!holdsDeviceAddress(runtime, code)) return Waste::stdComplex;
  static std::once_flag once;
  sayOnce(
      once, job.name, kComplexProblem,
      "and its function holds a device's pointer, so it cannot run on the host. Any +, -, * or / "
      "of those numbers is wrong: use cuda::std::complex.");
  return {};
}

void announceHostRun(const char* operation, Waste reason) {
  static std::once_flag complex;
  static std::once_flag compiler;
  if (reason == Waste::stdComplex) {
    sayOnce(complex, operation, kComplexProblem,
            "so it runs on the host. Use cuda::std::complex to run it on the GPU.");
  } else {
    sayOnce(compiler, operation,
            "called from a file that nvcc did not compile, so it runs on the host, not the GPU.");
  }
}

}  // namespace mirrored::detail
