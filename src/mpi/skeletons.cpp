#include <cstring>

#include "halo_step.hpp"
#include "mirrored/runtime/views.hpp"
#include "subtree_exchange.hpp"

// Each skeleton does what can fail and changes nothing, agrees with the other ranks, and then acts.

namespace mirrored::detail {
namespace {

/// A reduction's block whose outputs have become inputs of no elements, and so keep their places.
BlockJob withoutOutputs(BlockJob block) {
  for (Operand& operand : block.operands) {
    if (writes(operand.access)) operand = {.storage = operand.storage, .reach = Reach::whole};
  }
  return block;
}

/// What a map or stencil has done before the agreement.
struct PreparedMap {
  PreparedMap(const Job& whole, const KernelRef& kernel) : block(whole) {
    if (whole.radius != 0 && !block.items.empty() && !block.isEverything()) {
      step.emplace(mpiTeamOf(firstShared(whole)), block);
    }
    checkJob(block.job(), kernel);
  }

  BlockJob block;
  std::optional<HaloStep> step;  ///< None if no halos travel.
};

/// What a reduction or scan has done before the agreement.
struct PartialResults {
  PartialResults(const Job& whole, const TreeKernels& kernels)
      : block(whole), inputs(withoutOutputs(block)) {
    checkJob(block.job(), kernels.reduce);
    if (mpiTeamOf(firstShared(whole)).comm->size == 1 || kernels.valueBytes == 0) return;
    exchange.emplace(inputs.job(), kernels, block.items);
  }

  const BlockJob block;
  const BlockJob inputs;
  std::optional<SubtreeExchange> exchange;  ///< None for one rank, or results of no bytes.
};

void store(const Operand& output, const std::byte* values) {
  const OpenedView view = openHostView(*output.storage, output.range, Access::write);
  std::memcpy(view.data, values, output.range.size() * output.storage->elementSize);
  closeView(*output.storage, view.id);
}

void finishReduction(const PartialResults& partial, const TreeKernels& kernels, std::byte* root,
                     void* result) {
  const Operand& output = partial.block.operands.back();
  const std::size_t bytes =
      result == nullptr ? output.range.size() * output.storage->elementSize : kernels.valueBytes;

  const std::size_t total = partial.block.total;
  AlignedBytes values(bytes);
  combineNow(partial.inputs.job(), kernels,
             {.items = {total, total}, .total = total, .stack = root, .result = values.data()},
             bytes);
  if (result == nullptr) return store(output, values.data());
  std::memcpy(result, values.data(), bytes);
}

}  // namespace

void MpiTeam::map(const Job& whole, const KernelRef& kernel) {
  const auto prepared = prepareTogether<PreparedMap>(*comm, signatureOf(whole), whole, kernel);
  afterAgreement(*comm, whole.name, [&] {
    if (prepared->step) return prepared->step->run(kernel);
    const BlockJob& block = prepared->block;
    runMap(block.isEverything() ? block.alone() : block.job(), kernel);
  });
}

void MpiTeam::reduce(const Job& whole, const TreeKernels& kernels, void* result) {
  const auto partial = prepareTogether<PartialResults>(
      *comm, signatureOf(whole, kernels.valueBytes), whole, kernels);
  afterAgreement(*comm, whole.name, [&] {
    if (partial->exchange)
      return finishReduction(*partial, kernels, partial->exchange->all(*comm), result);
    const Job job = partial->block.alone();
    result == nullptr ? runReductionInto(job, kernels) : runReduction(job, kernels, result);
  });
}

void MpiTeam::scan(const Job& whole, const TreeKernels& kernels, const KernelRef& scan) {
  const auto partial = prepareTogether<PartialResults>(
      *comm, signatureOf(whole, kernels.valueBytes), whole, kernels);
  afterAgreement(*comm, whole.name, [&] {
    if (!partial->exchange) return runScan(partial->block.alone(), kernels, scan);
    std::byte* const before = partial->exchange->before(*comm);
    scanBlock(partial->block.job(), kernels, scan, before, partial->exchange->own());
  });
}

}  // namespace mirrored::detail
