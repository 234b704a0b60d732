#include "runtime/jobs/execution.hpp"

#include "mirrored/runtime/open_write.hpp"
#include "runtime/jobs/host_fallback.hpp"
#include "runtime/jobs/recomputation.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/resident/texture.hpp"

namespace mirrored::detail {
namespace {

void checkUse(const char* operation, Mirror& mirror, const Operand& operand) {
  checkRange(operation, operand.range.begin, operand.range.size(), mirror.size());
  mirror.views().check(operand.range, operand.access, operation);
  mirror.checkKeptPointers(operand.range, operation);
}

void launchDeferred(const Runtime& runtime, Backend& backend, const KernelRef& kernel, Launch part,
                    std::span<const Placed> operands) {
  std::vector<const std::byte*> memory{part.subtrees, part.stack, part.result};
  for (const Placed& operand : operands) memory.push_back(operand.data);
  const auto keep = [&] {
    const UserFunction copying(&runtime);
    return kernel.kept();
  };
  // An exception would leave an output that counts as written.
  backend.launch(
      [&runtime, kept = keep(), part,
       placed = std::vector(operands.begin(), operands.end())]() mutable noexcept {
        const UserFunction running(&runtime);
        part.operands = placed.data();
        kept(part);
      },
      memory);
}

}  // namespace

Execution::Execution(const Job& job, const KernelRef& kernel)
    : textures(texturesUsedBy(kernel, job.name)),
      runtime(textures.empty() ? runtimeOf(job) : textures.front()->context.runtime()),
      lock(runtime, job.name),
      total(checkOperands(job)),
      shares(textures.empty()
                 ? splitItems(job, total, &arena_)
                 : Shares({{textures.front()->device.index, itemsToDo(job, total)}}, &arena_)),
      job_(job),
      whyNotOnGpu_(whyNotOnGpu(runtime, job, kernel)) {
  for (const Operand& operand : job.operands) {
    if (operand.storage == nullptr) continue;
    Mirror& mirror = operand.storage->mirror();
    checkSameContext(job.name, runtime, mirror.runtime());
    checkUse(job.name, mirror, operand);
    if (!needsHost()) OpenWrite::checkNone(*operand.storage, operand.range, job.name);
  }
}

void Execution::runOnHost(const KernelRef& kernel, Launch part) {
  if (whyNotOnGpu_) announceHostRun(job_.name, *whyNotOnGpu_);
  // Downloaded now, because the kernel's threads could not report a failure.
  for (ResidentTexture* const texture : textures) {
    lock.unlock();
    texture->hostTexels();
    lock.lock();
  }
  const Range items = itemsToDo(job_, total);
  std::vector<Placed> placed(job_.operands.size());
  // Outputs are recorded as written last, when nothing can fail any more.
  for (std::size_t k = 0; k < placed.size(); ++k) {
    const Operand& operand = job_.operands[k];
    placed[k].items = itemsNeeded(job_, operand, items, total);
    const Range range = elementsUsed(operand, placed[k]);
    if (operand.storage == nullptr || range.empty()) continue;
    Mirror& mirror = operand.storage->mirror();
    while (!tryReadyHost(mirror, lock, range, operand.access, job_.name)) {
    }
    placed[k].data = mirror.host().at(range.begin);
    if (operand.reach == Reach::result) part.result = placed[k].data;
  }
  for (std::size_t k = 0; k < placed.size(); ++k) {
    const Operand& operand = job_.operands[k];
    if (writes(operand.access))
      operand.storage->mirror().recordHostWrite(elementsUsed(operand, placed[k]));
  }
  lock.unlock();
  const auto describe = [&] {
    Activity activity = describeKernel(kHost, placed);
    for (const LabelledRange& labelled : activity.ranges) {
      if (whyNotOnGpu_) runtime.tracer()->noteWaste(labelled.label, *whyNotOnGpu_, labelled.bytes);
    }
    return activity;
  };
  part.items = framed(items);
  complete(part, placed);
  InlineStream now;
  traced(runtime.tracer(), now, describe, [&] { kernel(part); });
}

void Execution::complete(Launch& part, std::span<const Placed> operands) const {
  part.total = framedTotal();
  part.frame = job_.frame;
  part.samples = !textures.empty();
  part.operands = operands.data();
}

Activity Execution::describeKernel(Memory device, std::span<const Placed> placed) const {
  Activity activity{
      Activity::Kind::kernel, device, device, isDevice(device) ? Track::work : Track::caller, {}};
  if (placed.empty()) activity.ranges.push_back({partialResults(), {}});
  for (std::size_t k = 0; k < placed.size(); ++k) {
    const Operand& operand = job_.operands[k];
    if (operand.storage == nullptr) continue;
    Mirror& mirror = operand.storage->mirror();
    const Range range = elementsUsed(operand, placed[k]);
    activity.ranges.push_back(
        {mirror.label(), range, mirror.bytesOf(range).size(), operand.access});
  }
  return activity;
}

Fence Execution::fenceOn(Memory device) {
  Stream& work = runtime.device(device).backend.stream(Lane::work);
  // Without an event here, a neighbour or a download would wait for this device's next kernel too.
  return exactFences_ ? work.markExactly() : work.mark();
}

void Execution::launchOn(Memory device, const KernelRef& kernel, Launch part,
                         std::span<const Placed> operands) {
  Device& home = runtime.device(device);
  home.followResidentWork();
  complete(part, operands);
  const auto describe = [&] { return describeKernel(device, operands); };
  traced(runtime.tracer(), home.backend.stream(Lane::work), describe, [&] {
    if (home.backend.defersKernels())
      return launchDeferred(runtime, home.backend, kernel, part, operands);
    part.gpu = &home;
    const UserFunction copying(&runtime);
    home.backend.launch([&] { kernel(part); }, {});
  });
}

void Execution::launchReading(const Task& task, const KernelRef& kernel, Launch part) {
  part.items = framed(task.share.items);
  launchOn(task.share.device, kernel, part, task.placed);
  recordUses(task, false);
}

void Execution::launchWriting(const Task& task, const KernelRef& kernel, Launch part) {
  part.items = framed(task.share.items);
  launchOn(task.share.device, kernel, part, task.placed);
  wroteOutputs_ = true;
  recordUses(task, true);
}

void Execution::recordUses(const Task& task, bool wroteOutputs) {
  const Memory device = task.share.device;
  const Fence done = fenceOn(device);
  for (std::size_t k = 0; k < job_.operands.size(); ++k) {
    if (wroteOutputs || !writes(job_.operands[k].access))
      task.access->commit(task.firstNeed + k, done);
  }
}

void checkAccess(const char* operation, const Operand& operand) {
  Mirror& mirror = operand.storage->mirror();
  const Lock lock = mirror.runtime().lock();
  checkUse(operation, mirror, operand);
}

void checkJob(const Job& job, const KernelRef& kernel) {
  Execution execution(job, kernel);
  if (execution.total != 0 && !execution.needsHost()) execution.makeRoom();
}

void runMap(const Job& job, const KernelRef& kernel) {
  if (Team* const team = teamOf(job)) return team->map(job, kernel);
  Execution execution(job, kernel);
  if (execution.total == 0) return;
  if (execution.needsHost()) {
    execution.runOnHost(kernel);
    return;
  }
  const auto recomputed = Recomputation::ifAskedFor(execution, kernel);
  if (recomputed) recomputed->runOnSomeItems(kernel);
  execution.forEachRound(Dependence::none, [&](std::span<Task> tasks) {
    for (const Task& task : tasks) execution.launchWriting(task, kernel, {});
  });
  if (recomputed) recomputed->compare();
}

}  // namespace mirrored::detail
