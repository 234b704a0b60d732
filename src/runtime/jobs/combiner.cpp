#include "runtime/jobs/combiner.hpp"

#include "mirrored/runtime/subtrees.hpp"

namespace mirrored::detail {

void copyNow(Executor& executor, Memory device, Route route, const Copy& copy) {
  if (copy.bytes == 0) return;
  Backend& backend = executor.runtime().device(device).backend;
  backend.copy(route, {{copy}}, false, Lane::work);
  const bool uploads = route == Route::upload;
  countTransfer(executor.runtime().partialResultStats, uploads ? kHost : device,
                uploads ? device : kHost, copy.bytes);
  waitUnlocked(executor.lock(), {{backend.stream(Lane::work).mark()}});
}

std::size_t Combiner::bytesOf(Range items) const {
  return subtreeCount(items, executor_.scheduler().total()) * kernels_.valueBytes;
}

Subtrees Combiner::allocate(Memory device, Range items) {
  return {device, items, executor_.runtime().device(device).allocateTemporary(bytesOf(items))};
}

Subtrees Combiner::reduce(Round& round, const Part& part) {
  Subtrees subtrees = allocate(part.device, part.items);
  round.launchReading(part, kernels_.reduce, {.subtrees = subtrees.values->data()});
  return subtrees;
}

void Combiner::push(const Subtrees& subtrees, bool leavesPrefixes) {
  combine(subtrees.device, {.items = subtrees.items,
                            .subtrees = subtrees.values->data(),
                            .leavesPrefixes = leavesPrefixes});
  pushed_.end = subtrees.items.end;
}

void Combiner::pushAll(std::span<Subtrees> all) {
  std::ranges::sort(all, {}, [](const Subtrees& subtrees) { return subtrees.items.begin; });
  for (const Subtrees& subtrees : all) push(subtrees);
}

// Each part is reduced, and then scanned from what precedes its subtrees.
void Combiner::scan(Round& round, const KernelRef& kernel) {
  SubtreesOfParts all;
  for (const Part& part : round.parts()) all.push_back(reduce(round, part));
  for (const Subtrees& subtrees : all) push(subtrees, true);
  for (std::size_t k = 0; k < all.size(); ++k)
    round.launchWriting(round.parts()[k], kernel, {.subtrees = all[k].values->data()});
}

void Combiner::finish(Memory device, std::byte* result) {
  combine(device, {.items = {pushed_.end, pushed_.end}, .result = result});
}

std::byte* Combiner::stackOn(Memory device) {
  if (stack_ && device == stackDevice_) return stack_->data();
  Runtime& runtime = executor_.runtime();
  const std::size_t total = executor_.scheduler().total();
  const std::size_t depth = pushed_.begin == 0 ? treeDepth(total) : mostSubtrees(total);
  Device& home = runtime.device(device);
  auto moved = home.allocateTemporary(depth * kernels_.valueBytes);
  if (stack_ && !pushed_.empty()) {
    const Label label = partialResults();
    copyBetweenDevices(runtime, {stackDevice_, stack_->data(), 0, &stack_->uses(), &label},
                       {device, moved->data(), 0, &moved->uses(), &label}, stackBytes(),
                       runtime.partialResultStats);
  }
  moved->uses().orderBefore(home.work, kEverything, Access::write);
  stack_ = std::move(moved);
  stackDevice_ = device;
  return stack_->data();
}

void Combiner::combine(Memory device, Launch launch) {
  launch.stack = stackOn(device);
  launch.stackFrom = pushed_.begin;
  executor_.launchOn(device, kernels_.combine, launch);
  stack_->uses().add(kEverything, Access::write, executor_.fenceOn(device));
}

}  // namespace mirrored::detail
