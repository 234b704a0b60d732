#include "runtime/jobs/executor.hpp"

#include "device/emulated/emulated_backend.hpp"
#include "mirrored/runtime/open_write.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/host_fallback.hpp"
#include "runtime/jobs/round.hpp"
#include "runtime/jobs/sweep.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/resident/texture.hpp"

namespace mirrored::detail {
namespace {

/// For an emulated device, which keeps a copy of the kernel and runs it later. The operands are the
/// command's arguments, and it has as many blocks as a GPU's kernel might.
void launchDeferred(const Runtime& runtime, EmulatedBackend& backend, const KernelRef& kernel,
                    Launch launch, std::span<const Placed> operands) {
  constexpr unsigned kItemsPerBlock = 256;
  std::vector<const std::byte*> memory{launch.subtrees, launch.stack, launch.result};
  for (const Placed& operand : operands) memory.insert(memory.end(), {operand.data, operand.old});
  const auto keep = [&] {
    const UserFunction copying(&runtime);
    return kernel.kept();
  };
  // An exception would leave an output that counts as written.
  auto run = [&runtime, kept = keep(), launch](std::span<const std::byte> bytes) mutable noexcept {
    const UserFunction running(&runtime);
    std::vector<Placed> placed(bytes.size() / sizeof(Placed));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(placed)).begin());
    launch.operands = placed.data();
    kept(launch);
  };
  const KernelCall call{
      .function = kernel.code(),
      .blocks = static_cast<unsigned>(ceilDiv(launch.items.size(), kItemsPerBlock)),
      .arguments = std::as_bytes(operands)};
  backend.launchLater({call, std::move(run)}, memory);
}

}  // namespace

Executor::Executor(const Job& job, const KernelRef& kernel)
    : job_(job),
      textures_(texturesUsedBy(kernel, job.name)),
      runtime_(samples() ? textures_.front()->context.runtime() : runtimeOf(job)),
      lock_(runtime_, job.name),
      whyNotOnGpu_(whyNotOnGpu(runtime_, job, kernel)),
      scheduler_(job, runtime_, onlyMemory()) {
  checkOverlaps(job);
  const bool runsOnDevices = isDevice(firstDevice());
  for (const Operand& operand : job.operands) {
    if (operand.storage == nullptr) continue;
    const Runtime& its = operand.storage->mirror().runtime();
    if (&its != &runtime_) checkSameContext(job.name, runtime_, its);
    checkUse(job.name, operand);
    if (runsOnDevices) OpenWrite::checkNone(*operand.storage, operand.range, job.name);
  }
}

// A sampler is valid on one device only.
std::optional<Memory> Executor::onlyMemory() const {
  if (runtime_.sharesHost() || whyNotOnGpu_) return kHost;
  if (samples()) return textures_.front()->device.index;
  if (job_.worker.runtime != nullptr) return job_.worker.memory;
  return {};
}

void Executor::inspectUnlocked(std::span<const Part> parts, InspectorStep step) {
  const Unlocked unlocked(lock_);
  for (const auto& [device, items] : parts)
    inspectAll(job_.operands, step, items, {&runtime_, device});
}

LaunchPlan Executor::plan(Dependence dependence) {
  inspect(scheduler_.parts(), &Inspector::inspect);
  return scheduler_.plan(dependence);
}

void Executor::runOnHost(const LaunchPlan& plan, const KernelRef& kernel, Launch launch) {
  if (whyNotOnGpu_) announceHostRun(job_.name, *whyNotOnGpu_);
  // Texels are downloaded now, because the kernel's threads could not report a failure.
  for (ResidentTexture* const texture : textures_) {
    const Unlocked unlocked(lock_);
    texture->hostTexels();
  }
  inspect(plan.parts, &Inspector::prepare);
  launch.items = plan.parts.front().items;
  std::vector<Placed> placed;
  placed.reserve(job_.operands.size());
  for (const Operand& operand : job_.operands) {
    const auto [items, elements, storage, gap] = operand.touchedBy(launch.items);
    placed.push_back({nullptr, items, gap});
    if (storage == nullptr || elements.empty()) continue;
    Mirror& mirror = storage->mirror();
    while (!tryReadyHost(mirror, lock_, elements, operand.access(), job_.name)) {
    }
    placed.back().data = mirror.host().at(elements.begin);
  }
  // Outputs are recorded as written last, when nothing can fail any more.
  for (const Operand& operand : job_.operands) {
    if (operand.mode == Mode::read) continue;
    const Range all = operand.touchedBy(launch.items).elements;
    const std::span<const Range> some = operand.pattern->scattered().runs;
    for (const Range run : some.empty() ? std::span(&all, 1) : some)
      operand.storage->mirror().recordHostWrite(run);
  }
  lock_.unlock();
  complete(launch, placed);
  const auto describe = [&] {
    Activity activity = describeKernel(kHost, launch);
    for (const LabelledRange& range : activity.ranges) {
      if (whyNotOnGpu_) runtime_.tracer()->noteWaste(range.label, *whyNotOnGpu_, range.bytes);
    }
    return activity;
  };
  InlineStream now;
  traced(runtime_.tracer(), now, describe, [&] { kernel(launch); });
}

// A stream would hold the operands' slack in every round, and so never get its room.
bool Executor::evictSlack(const Parts& parts) const {
  bool wasAny = false;
  for (const Operand& operand : job_.operands) {
    if (operand.storage == nullptr) continue;
    for (const Part& part : parts)
      wasAny = operand.storage->mirror().devices().evictSlack(part.device) || wasAny;
  }
  return wasAny;
}

// `OutOfMemory` promises that nothing has changed, so that the caller can try again.
void Executor::issue(LaunchPlan&& plan, const LaunchAll& launchAll) {
  try {
    bool maySpareSlack = plan.strategy != Strategy::streamed;
    while (!tryIssue(plan, launchAll)) {
      if (std::exchange(maySpareSlack, false) && evictSlack(plan.parts)) continue;
      plan = scheduler_.fallBack(std::move(plan));
    }
  } catch (const OutOfMemory& error) {
    if (!wroteOutputs_) throw;
    throwPartlyWritten(job_.name, error);
  }
}

// Inputs are pinned now if all their chunks together earn that. Outputs that will be evicted get
// their host memory now, while a failure still changes nothing.
void Executor::prepareChunks(const LaunchPlan& plan) {
  for (const Operand& operand : job_.operands) {
    if (operand.storage == nullptr) continue;
    const bool isEvicted = operand.mode == Mode::write || operand.mode == Mode::update;
    if (isEvicted && plan.strategy == Strategy::streamed) operand.storage->mirror().allocateHost();
    if (operand.mode != Mode::read) continue;
    for (const auto& [device, items] : plan.parts) {
      const Touched touched = operand.touchedBy(items);
      Mirror& mirror = touched.storage->mirror();
      // An estimate that allows for scattered reads may be far too high.
      if (touched.elements.size() > operand.pattern->footprint(operand).upTo(items.size()))
        continue;
      mirror.host().memory().expectTraffic(runtime_.device(device).backend,
                                           bytesToUpload(mirror, touched.elements, device));
    }
  }
}

void Executor::noteWholeInputs(const Parts& parts) const {
  for (const Operand& operand : job_.operands) {
    if (operand.pattern != &kWholeOperand || operand.mode != Mode::read) continue;
    if (operand.storage == nullptr) continue;
    Holders readers;
    for (const Part& part : parts) readers = readers.with(part.device);
    Mirror& mirror = operand.storage->mirror();
    mirror.collectHostWrites(operand.range);
    mirror.observer().noteWholeRead(operand.range, readers);
  }
}

// Returns false if the round found no room.
bool Executor::tryRound(const LaunchPlan& plan, const Parts& parts, const LaunchAll& launchAll) {
  inspect(parts, &Inspector::prepare);
  if (plan.emptiesDevices) {
    for (const Part& part : parts) runtime_.device(part.device).evictDownTo(0);
  }
  Round round(*this, plan, parts);
  if (!round.tryOpen()) return false;
  launchAll(round);
  return true;
}

bool Executor::tryIssue(LaunchPlan& plan, const LaunchAll& launchAll) {
  exactFences_ = plan.exactFences;
  if (runtime_.tracer() != nullptr && plan.parts.size() > 1) noteWholeInputs(plan.parts);
  if (plan.chunkLength == 0) return tryRound(plan, plan.parts, launchAll);
  prepareChunks(plan);
  std::optional<Round> everything;
  if (plan.strategy == Strategy::overlapped &&
      !everything.emplace(*this, plan, plan.parts).tryReserve()) {
    return false;
  }
  std::optional<Sweep> sweep;
  if (plan.strategy == Strategy::streamed)
    sweep.emplace(job_, runtime_, plan.parts, plan.takesTurns);
  while (!plan.parts.empty()) {
    const Parts chunks = plan.nextRound();
    if (!tryRound(plan, chunks, launchAll)) return false;
    if (sweep) sweep->advance(chunks);
    plan.advance(chunks);
  }
  return true;
}

void Executor::complete(Launch& launch, std::span<const Placed> operands) const {
  launch.total = scheduler_.total();
  launch.samples = samples();
  launch.operands = operands.data();
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (job_.operands[k].mode == Mode::combine) launch.result = operands[k].data;
  }
}

Activity Executor::describeKernel(Memory device, const Launch& launch) const {
  Activity activity{
      Activity::Kind::kernel, device, device, isDevice(device) ? Track::work : Track::caller, {}};
  if (launch.operands == nullptr) {
    activity.ranges.push_back({partialResults(), {}});
    return activity;
  }
  for (const Operand& operand : job_.operands) {
    const Touched touched = operand.touchedBy(launch.items);
    const Range range = touched.elements;
    if (touched.storage == nullptr || (range.empty() && !operand.pattern->isItemForItem()))
      continue;
    Mirror& mirror = touched.storage->mirror();
    activity.ranges.push_back(
        {mirror.label(), range, mirror.bytesOf(range).size(), operand.access()});
  }
  return activity;
}

Fence Executor::fenceOn(Memory device) {
  Stream& work = runtime_.device(device).work;
  return exactFences_ ? work.markExactly() : work.mark();
}

void Executor::launchOn(Memory device, const KernelRef& kernel, Launch launch,
                        std::span<const Placed> operands) {
  Device& home = runtime_.device(device);
  if (runtime_.batcher().failures() != failedFlushes_) throwLostWork(job_.name);
  home.followResidentWork();
  complete(launch, operands);
  const auto describe = [&] { return describeKernel(device, launch); };
  traced(runtime_.tracer(), home.work, describe, [&] {
    if (runtime_.kind == DeviceKind::emulated) {
      return launchDeferred(runtime_, static_cast<EmulatedBackend&>(home.backend), kernel, launch,
                            operands);
    }
    launch.gpu = &home;
    const UserFunction copying(&runtime_);
    home.backend.launch([&] { kernel(launch); });
  });
}

}  // namespace mirrored::detail
