// The fake's functions, their launches, and the memory that they can reach.

#include "kernels.hpp"

#include <algorithm>

// NOLINTNEXTLINE(readability-identifier-naming)
struct CUfunc_st : fake::Handle {
  fake::Code code;
};

namespace fake {
namespace {

constexpr unsigned kMostThreads = 1024;

CUfunction loaded(const Code& code) {
  static auto& functions = *new std::map<std::pair<unsigned long long, const void*>, CUfunc_st>;
  const std::scoped_lock lock(state().mutex);
  CUcontext context = currentContext();
  if (context == nullptr) misuse("a function is asked for with no context current");
  return &functions.try_emplace({context->id, code.symbol}, CUfunc_st{{context}, code})
              .first->second;
}

int ptxVersionOf(CUfunction function) { return kPtxVersions[valid(function).context->ordinal]; }

/// The block that a kernel of `context` finds at `address`.
std::shared_ptr<Block> reachedBy(CUcontext context, const void* address, bool mayBePeers) {
  if (address == nullptr) return nullptr;
  std::shared_ptr<Block> block = blockAt(onHost(address));
  if (!block) misuse("a kernel uses pageable memory");
  if ((block->kind == Block::Kind::registered) != (onHost(address) != address))
    misuse("a kernel uses the host's address of registered memory");
  if (block->kind != Block::Kind::device || block->context == context) return block;
  if (!mayBePeers || block->context->ordinal == context->ordinal)
    misuse("a kernel uses the memory of another card or context");
  if (!block->isSharedWith(context->ordinal))
    misuse("a kernel uses another card's memory, to which it has no access");
  ++machine().counts.peerReadsByKernels;
  return block;
}

std::function<void()> stepOf(CUcontext context, Work work) {
  std::vector<std::shared_ptr<Block>> blocks;
  blocks.reserve(work.memory.size() + work.peerMemory.size());
  for (const void* const at : work.memory) blocks.push_back(reachedBy(context, at, false));
  for (const void* const at : work.peerMemory) blocks.push_back(reachedBy(context, at, true));
  return needing(std::move(blocks), std::move(work.run));
}

}  // namespace

std::byte* onHost(const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) & kRegisteredOffset;
  return const_cast<std::byte*>(static_cast<const std::byte*>(address)) - offset;
}

mirrored::detail::KernelCall callOf(const Code& code, std::size_t blocks,
                                    std::span<const std::byte> arguments) {
  return {loaded(code), static_cast<unsigned>(blocks), kMostThreads, 0, arguments, code.sizes};
}

BoundFunction::BoundFunction(CUfunction function, unsigned blocks, unsigned threads,
                             void** parameters)
    : function_(function) {
  require(context() == currentContext(), cudaErrorInvalidResourceHandle);
  require(blocks != 0 && threads != 0 && threads <= kMostThreads, cudaErrorInvalidValue);
  for (const std::size_t size : function->code.sizes) {
    const auto* const bytes = static_cast<const std::byte*>(*parameters++);
    arguments_.insert(arguments_.end(), bytes, bytes + size);
  }
}

CUcontext BoundFunction::context() const { return valid(function_).context; }

void BoundFunction::checkAlive() const { valid(function_); }

void BoundFunction::checkMayStartEarly() const {
  if (ptxVersionOf(function_) < 90) misuse("a kernel that awaits nothing is started early");
}

std::function<void()> BoundFunction::step() const {
  CUcontext owner = context();
  return stepOf(owner, function_->code.bind(arguments_.data()));
}

cudaError_t launch(cudaStream_t stream, const std::vector<const void*>& memory,
                   std::function<void()> kernel) {
  return call("cudaLaunchKernel", Needs::context, [&] {
    queueOf(stream).enqueue(stepOf(currentContext(), {memory, std::move(kernel)}));
  });
}

}  // namespace fake

using namespace fake;

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
  return driverCall("cuFuncGetAttribute", [=] {
    require(attrib == CU_FUNC_ATTRIBUTE_PTX_VERSION, cudaErrorInvalidValue);
    require(valid(hfunc).context == currentContext(), cudaErrorInvalidResourceHandle);
    *pi = ptxVersionOf(hfunc);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** kernelParams,
                          void** /*extra*/) {
  return driverCall("cuLaunchKernelEx", [=] {
    const BoundFunction kernel(f, config->gridDimX, config->blockDimX, kernelParams);
    mirrored::detail::EmulatedStream& queue = queueOf(config->hStream);
    for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      require(attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
              cudaErrorInvalidValue);
      kernel.checkMayStartEarly();
      ++machine().counts.earlyLaunches;
    }
    queue.enqueue(kernel.step());
    ++machine().counts.singleLaunches;
  });
}
