// Makes skeletons from files that nvcc did not compile run on the fake's cards. The linker sends
// their jobs here, where each kernel gets a front that queues its host code on the card's stream.

#include "entry_points.hpp"
#include "fake_cuda.hpp"
#include "mirrored/device/cuda_check.hpp"
#include "runtime/jobs/schedule.hpp"
#include "runtime/resident/texture.hpp"
#include "runtime/resident/texture_uses.hpp"

namespace fake {

using namespace mirrored::detail;

void realMap(const Job&, const KernelRef&) asm("__real_" RUN_MAP);
void realReduce(const Job&, const TreeKernels&, void*) asm("__real_" RUN_REDUCTION);
void realReduceInto(const Job&, const TreeKernels&) asm("__real_" RUN_REDUCTION_INTO);
void realScan(const Job&, const TreeKernels&, const KernelRef&) asm("__real_" RUN_SCAN);
void wrappedMap(const Job&, const KernelRef&) asm("__wrap_" RUN_MAP);
void wrappedReduce(const Job&, const TreeKernels&, void*) asm("__wrap_" RUN_REDUCTION);
void wrappedReduceInto(const Job&, const TreeKernels&) asm("__wrap_" RUN_REDUCTION_INTO);
void wrappedScan(const Job&, const TreeKernels&, const KernelRef&) asm("__wrap_" RUN_SCAN);

namespace {

class OnCard {
 public:
  // The software sampler stands in for the texture unit, so its download does not count.
  OnCard(const Job& job, const KernelRef& kernel)
      : operands_(job.operands.size()), kernel_(kernel) {
    for (ResidentTexture* const texture : texturesUsedBy(kernel, job.name)) {
      const mirrored::Stats before = texture->context.stats();
      texture->hostTexels();
      texture->context.runtime().stats = before;
    }
  }

  // A copy is how the library finds a function's samplers.
  OnCard(const OnCard& other) : operands_(other.operands_), kernel_(other.kernel_.kept()) {}
  OnCard& operator=(const OnCard&) = delete;

  [[nodiscard]] UserCode userCode() const { return kernel_.userCode(); }

  void operator()(Launch part) const {
    if (part.gpu == nullptr) return kernel_(part);
    cudaStream_t stream = std::exchange(part.gpu, nullptr)->stream();
    const std::vector placed(part.operands,
                             part.operands + (part.operands == nullptr ? 0 : operands_));
    std::vector<const void*> memory{part.subtrees, part.stack, part.result};
    for (const Placed& operand : placed) memory.push_back(operand.data);
    const auto run = [part, placed, kernel = kernel_.kept()]() mutable {
      part.operands = placed.data();
      kernel(part);
    };
    checkCuda(launch(stream, memory, run), "a skeleton's kernel launch");
    if (part.samples) checkCuda(cudaStreamSynchronize(stream), "sampling");  // before the texels go
  }

 private:
  std::size_t operands_;
  KernelRef kernel_;
};

struct TreeOnCard {
  TreeOnCard(const Job& job, const TreeKernels& given)
      : reduce(job, given.reduce), combine(job, given.combine), kernels(given) {
    kernels.reduce = reduce;
    kernels.combine = combine;
  }

  OnCard reduce;
  OnCard combine;
  TreeKernels kernels;
};

Job withGpuCode(Job job) {
  job.hasGpuCode = true;
  return job;
}

}  // namespace

// A job over MPI comes here again as this rank's block, with other operands.
void wrappedMap(const Job& job, const KernelRef& kernel) {
  teamOf(job) != nullptr ? realMap(job, kernel) : realMap(withGpuCode(job), OnCard(job, kernel));
}

void wrappedReduce(const Job& job, const TreeKernels& kernels, void* result) {
  realReduce(withGpuCode(job), TreeOnCard(job, kernels).kernels, result);
}

void wrappedReduceInto(const Job& job, const TreeKernels& kernels) {
  realReduceInto(withGpuCode(job), TreeOnCard(job, kernels).kernels);
}

void wrappedScan(const Job& job, const TreeKernels& kernels, const KernelRef& scan) {
  realScan(withGpuCode(job), TreeOnCard(job, kernels).kernels, OnCard(job, scan));
}

}  // namespace fake
