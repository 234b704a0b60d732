// Makes skeletons from files that nvcc did not compile run on the fake's cards. The linker sends
// their jobs here, where each kernel gets a front that launches its host code on the card.

#include "entry_points.hpp"
#include "kernels.hpp"
#include "mirrored/algorithms/binning.hpp"
#include "mirrored/algorithms/searching.hpp"
#include "mirrored/device/cuda_check.hpp"
#include "mirrored/runtime/team.hpp"
#include "runtime/resident/texture.hpp"
#include "runtime/resident/texture_uses.hpp"

namespace fake {

using namespace mirrored::detail;

void realRunJob(const Job&, const Kernels&) asm("__real_" RUN_JOB);
void wrappedRunJob(const Job&, const Kernels&) asm("__wrap_" RUN_JOB);
void realRunSort(const Job&, const SortSteps&) asm("__real_" RUN_SORT);
void wrappedRunSort(const Job&, const SortSteps&) asm("__wrap_" RUN_SORT);
void realRunSearch(const Job&, const SearchSteps&) asm("__real_" RUN_SEARCH);
void wrappedRunSearch(const Job&, const SearchSteps&) asm("__wrap_" RUN_SEARCH);
void realRunBinning(const Binning&) asm("__real_" RUN_BINNING);
void wrappedRunBinning(const Binning&) asm("__wrap_" RUN_BINNING);
void realRunByKey(const Job&, Storage&, Storage&, const RunSteps&) asm("__real_" BY_KEY);
void wrappedRunByKey(const Job&, Storage&, Storage&, const RunSteps&) asm("__wrap_" BY_KEY);

namespace {

Job withGpuCode(Job job) {
  job.hasGpuCode = true;
  return job;
}

/// The one argument of a skeleton's kernel. It stands for captures and operands, which are not mere
/// bytes here, and is good for one run.
class Ticket {
 public:
  explicit Ticket(Work work) {
    static std::size_t issued = 0;
    const std::scoped_lock lock(state().mutex);
    number_ = ++issued;
    unused().emplace(number_, std::move(work));
  }

  static constexpr std::size_t kSizes[] = {sizeof(std::size_t)};

  static Work bind(const void* arguments) {
    const auto found = unused().extract(static_cast<const Ticket*>(arguments)->number_);
    if (!found) misuse("a kernel runs with the arguments of an earlier call");
    return std::move(found.mapped());
  }

 private:
  static std::map<std::size_t, Work>& unused() {
    static auto& all = *new std::map<std::size_t, Work>;
    return all;
  }

  std::size_t number_ = 0;
};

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

  void operator()(Launch given) const {
    if (given.gpu == nullptr) return kernel_(given);
    const Gpu& gpu = *std::exchange(given.gpu, nullptr);
    const std::vector placed(given.operands,
                             given.operands + (given.operands == nullptr ? 0 : operands_));
    std::vector<const void*> memory{given.subtrees, given.stack, given.result};
    for (const Placed& operand : placed) memory.insert(memory.end(), {operand.data, operand.old});
    const auto run = [given, placed, kernel = kernel_.kept()]() mutable {
      given.operands = placed.data();
      kernel(given);
    };
    const Ticket ticket({std::move(memory), run});
    gpu.launch(callOf({kernel_.code(), Ticket::kSizes, Ticket::bind},
                      given.items.size() / kItemsPerBlock + 1,
                      std::as_bytes(std::span(&ticket, 1))));
    if (given.samples)
      checkCuda(cudaStreamSynchronize(gpu.stream()), "sampling");  // before the texels go
  }

 private:
  static constexpr std::size_t kItemsPerBlock = 256;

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

}  // namespace

void wrappedRunJob(const Job& job, const Kernels& kernels) {
  // A map over MPI comes here again as this rank's part, with other operands.
  if (teamOf(job) != nullptr && kernels.tree == nullptr) return realRunJob(job, kernels);
  std::optional<OnCard> write;
  std::optional<KernelRef> writeRef;
  std::optional<TreeOnCard> tree;
  Kernels fronts = kernels;
  if (kernels.write != nullptr)
    fronts.write = &writeRef.emplace(write.emplace(job, *kernels.write));
  if (kernels.tree != nullptr) fronts.tree = &tree.emplace(job, *kernels.tree).kernels;
  realRunJob(withGpuCode(job), fronts);
}

void wrappedRunSort(const Job& job, const SortSteps& steps) {
  realRunSort(withGpuCode(job), steps);
}

void wrappedRunSearch(const Job& job, const SearchSteps& steps) {
  realRunSearch(withGpuCode(job), steps);
}

void wrappedRunBinning(const Binning& binning) {
  Binning onCards = binning;
  onCards.inputs.hasGpuCode = true;
  realRunBinning(onCards);
}

void wrappedRunByKey(const Job& inputs, Storage& keys, Storage& values, const RunSteps& steps) {
  realRunByKey(withGpuCode(inputs), keys, values, steps);
}

}  // namespace fake
