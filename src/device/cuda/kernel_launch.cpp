#include "device/cuda/kernel_launch.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kLaunching = "a kernel launch";

}  // namespace

ShortList<void*, 32> argumentsOf(const KernelCall& call) {
  ShortList<void*, 32> addresses;
  auto* next = const_cast<std::byte*>(call.arguments.data());
  for (const std::size_t size : call.sizes) {
    addresses.push_back(next);
    next += size;
  }
  return addresses;
}

// Code that was compiled for an older architecture lacks the wait, whatever GPU it runs on.
bool mayStartEarly(const KernelCall& call) {
  int architecture = 0;
  checkCuda(Driver::get().getFunctionAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                                               functionOf(call)),
            kLaunching);
  return architecture >= 90;
}

void launchKernel(const KernelCall& call, cudaStream_t stream) {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig configuration{.gridDimX = call.blocks,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = call.threads,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .sharedMemBytes = static_cast<unsigned>(call.sharedBytes),
                                     .hStream = stream,
                                     .attrs = &early,
                                     .numAttrs = mayStartEarly(call) ? 1U : 0U};
  checkCuda(Driver::get().launchKernel(&configuration, functionOf(call), argumentsOf(call).data(),
                                       nullptr),
            kLaunching);
}

}  // namespace mirrored::detail
