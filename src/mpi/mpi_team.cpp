#include <cstring>

#include "halo_step.hpp"
#include "mirrored/runtime/views.hpp"
#include "rank_subtrees.hpp"
#include "runtime/jobs/round.hpp"
#include "subtree_collective.hpp"

// A job first does what can fail and changes nothing. Then the ranks agree, and then they act.

namespace mirrored::detail {
namespace {

/// Throws what running the job would throw before it starts. It may allocate, but runs nothing.
void rehearse(const Job& job, const KernelRef& kernel) {
  Executor executor(job, kernel);
  if (executor.scheduler().items().empty()) return;
  LaunchPlan plan = executor.plan(kReduced);
  if (plan.strategy == Strategy::onHost || plan.strategy == Strategy::streamed) return;
  if (Round(executor, plan, plan.parts).tryReserve()) return;
  static_cast<void>(executor.scheduler().fallBack(std::move(plan)));
}

/// The operands, with each output replaced by an input of no elements that keeps its position.
std::vector<Operand> inputsOf(const Job& job) {
  std::vector operands(job.operands.begin(), job.operands.end());
  for (Operand& operand : operands) {
    if (operand.mode != Mode::read)
      operand = {.storage = operand.storage, .pattern = &kWholeOperand};
  }
  return operands;
}

/// One rank's side of a job. Making it does all that comes before the agreement.
class PreparedJob {
 public:
  PreparedJob(MpiTeam& team, const Job& whole, const Kernels& kernels)
      : team_(team), kernels_(kernels), local_(whole) {
    startHalos();
    const auto rehearseJob = [&](const Job& job) { rehearse(job, kernels.withUserCode()); };
    halos_ ? halos_->withWholeJob(rehearseJob) : rehearseJob(local_.job());
    if (kernels.tree == nullptr || kernels.tree->valueBytes == 0 || team.comm->size == 1) return;
    inputs_ = inputsOf(local_.job());
    subtrees_.emplace(local_.jobOver(inputs_), *kernels.tree, local_.total());
  }

  void run() {
    if (halos_) return halos_->run(kernels_);
    if (!subtrees_) return runJob(local_.job(), kernels_);
    if (kernels_.write == nullptr) return finishReduction(subtrees_->all(*team_.comm));
    std::byte* const before = subtrees_->before(*team_.comm);
    scanFromSubtrees(local_.job(), kernels_, before, subtrees_->own());
  }

 private:
  void startHalos() {
    if (local_.items().empty() || local_.items().size() == local_.total()) return;
    for (const Operand& operand : local_.job().operands) {
      const std::optional<Halo> halo = operand.pattern->farHalo();
      if (halo && halo->radius != 0) halos_.emplace(team_, local_, operand, *halo);
    }
  }

  /// Gives the value of the whole tree to the operand to combine into, or else to the caller.
  void finishReduction(std::byte* root) const {
    const Operand* const output = combinedOperand(local_.job());
    const std::size_t bytes = output == nullptr
                                  ? kernels_.tree->valueBytes
                                  : output->range.size() * output->storage->elementSize;
    const std::size_t total = local_.total();
    AlignedBytes values(bytes);
    combineNow(local_.jobOver(inputs_), *kernels_.tree,
               {.items = {total, total}, .total = total, .stack = root, .result = values.data()},
               bytes);
    if (output == nullptr) {
      std::memcpy(kernels_.result, values.data(), bytes);
      return;
    }
    const OpenedView view = openHostView(*output->storage, output->range, Access::write);
    std::memcpy(view.data, values.data(), bytes);
    closeView(*output->storage, view.id);
  }

  MpiTeam& team_;
  const Kernels& kernels_;
  const RankJob local_;
  std::optional<HaloStep> halos_;              // none if no halos travel
  std::vector<Operand> inputs_;                // set with `subtrees_`
  std::optional<SubtreeCollective> subtrees_;  // none for a map, one rank, or results of no bytes
};

}  // namespace

void MpiTeam::run(const Job& whole, const Kernels& kernels) {
  std::optional<PreparedJob> prepared;
  settle(*comm, signatureOf(whole, kernels.tree == nullptr ? 0 : kernels.tree->valueBytes),
         failureOf([&] { prepared.emplace(*this, whole, kernels); }));
  afterAgreement(*comm, whole.name, [&] {
    if (prepared) prepared->run();
  });
}

}  // namespace mirrored::detail
