#include <cstring>

#include "device/batch/batcher.hpp"
#include "halo_step.hpp"
#include "mirrored/runtime/views.hpp"
#include "rank_lender.hpp"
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
  executor.inspect(plan.parts, &Inspector::prepare);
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
  PreparedJob(MpiTeam& team, Agreement& agreement, const Job& whole, const Kernels& kernels)
      : team_(team), kernels_(kernels), local_(whole), lender_(team, agreement) {
    local_.localize(lender_);
    if (HaloStep::isNeededFor(whole)) halos_.emplace(team, whole, local_);
    rehearse(local_.job(), kernels.withUserCode());
    if (kernels.tree == nullptr || kernels.tree->valueBytes == 0 || team.comm->size == 1) return;
    if (halos_) {
      agreement.settle(nullptr);
      halos_->exchange();
    }
    inputs_ = inputsOf(local_.job());
    subtrees_.emplace(local_.jobOver(inputs_), *kernels.tree, local_.total());
  }

  void run() {
    if (!subtrees_) return halos_ ? halos_->runMap(kernels_) : runJob(local_.job(), kernels_);
    if (kernels_.write == nullptr) return finishReduction(subtrees_->all(*team_.comm));
    std::byte* const before = subtrees_->before(*team_.comm);
    scanFromSubtrees(local_.job(), kernels_, before, subtrees_->own());
  }

 private:
  /// Gives the value of the whole tree to the operand to combine into, or else to the caller.
  void finishReduction(std::byte* root) const {
    const Operand* const output = combinedOperand(local_.job());
    const std::size_t bytes = output == nullptr
                                  ? kernels_.tree->valueBytes
                                  : output->range.size() * output->storage->elementSize;
    const std::size_t total = local_.total();
    if (output == nullptr && total == 0) return;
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
    closeView(*output->storage, view.view);
  }

  MpiTeam& team_;
  const Kernels& kernels_;
  RankJob local_;
  RankLender lender_;
  std::optional<HaloStep> halos_;              // none unless windows are on shared arrays
  std::vector<Operand> inputs_;                // set with `subtrees_`
  std::optional<SubtreeCollective> subtrees_;  // none for a map, one rank, or results of no bytes
};

}  // namespace

void MpiTeam::run(const Job& whole, const Kernels& kernels) {
  const Unbatched unbatched;  // the devices are to work while this rank waits for others
  std::optional<PreparedJob> prepared;
  const Signature signature =
      signatureOf(whole, kernels.tree == nullptr ? 0 : kernels.tree->valueBytes);
  Agreement own(*comm, signature);
  Agreement& agreement = comm->ongoing == nullptr ? own : comm->ongoing->about(signature);
  agreement.settle(failureOf([&] { prepared.emplace(*this, agreement, whole, kernels); }));
  afterAgreement(*comm, whole.name, [&] {
    if (prepared) prepared->run();
  });
}

Partition MpiTeam::split(const Job& whole) const {
  const RankJob local(whole);
  Partition items;
  for (int any = 0; any < comm->size; ++any) items.append(local.itemsOf(any).size());
  return items;
}

// Each collective step begins with an agreement, at which a rank that has failed meets the others.
void MpiTeam::together(const Job& call, std::size_t resultBytes,
                       const std::function<void()>& steps) {
  Signature signature = signatureOf(call, resultBytes);
  for (const Operand& operand : call.operands) {
    if (const std::optional<Length> length = operand.length())
      addToHash(signature.inputs,
                {length->elements, operand.storage == nullptr ? 0 : operand.storage->elementSize});
  }
  Agreement agreement(*comm, signature);
  agreement.settle(nullptr);
  comm->ongoing = &agreement;
  const std::exception_ptr failure = failureOf(steps);
  comm->ongoing = nullptr;
  if (failure) comm->unreported = nullptr;  // it is reported now
  agreement.settle(failure);
}

std::vector<std::size_t> MpiTeam::swapCounts(std::span<const std::size_t> counts) {
  std::vector<std::size_t> told(counts.size());
  agree();
  checkMpi(MPI_Alltoall(counts.data(), 1, MPI_UINT64_T, told.data(), 1, MPI_UINT64_T, comm->handle),
           "MPI_Alltoall");
  return told;
}

void MpiTeam::exchange(const std::byte* from, std::span<const Range> sent, std::byte* to,
                       std::span<const Range> received) {
  Exchange sends;
  Exchange receives;
  for (int other = 0; other < comm->size; ++other) {
    const auto k = static_cast<std::size_t>(other);
    if (!sent[k].empty()) sends.push_back({comm->rank, other, {sent[k]}});
    if (!received[k].empty()) receives.push_back({other, comm->rank, {received[k]}});
  }
  agree();
  Messages messages(*comm);
  messages.receive(receives, 1, [=](std::size_t byte) { return to + byte; });
  messages.send(sends, 1, [=](std::size_t byte) { return from + byte; });
  messages.finish();
}

void MpiTeam::combine(std::span<std::byte> words, std::size_t wordBytes, bool takesMax) {
  agree();
  forEachPiece(words.size(), [&](std::size_t offset, int bytes) {
    checkMpi(MPI_Allreduce(MPI_IN_PLACE, &words[offset], bytes / static_cast<int>(wordBytes),
                           wordBytes == sizeof(std::uint32_t) ? MPI_UINT32_T : MPI_UINT64_T,
                           takesMax ? MPI_MAX : MPI_SUM, comm->handle),
             "MPI_Allreduce");
  });
}

}  // namespace mirrored::detail
