#include "runtime/jobs/combiner.hpp"

#include "mirrored/runtime/subtrees.hpp"

namespace mirrored::detail {

void copyNow(Execution& execution, Memory device, Route route, const Copy& copy) {
  if (copy.bytes == 0) return;
  Backend& backend = execution.runtime.device(device).backend;
  backend.copy(route, {{copy}}, false, Lane::work);
  const bool uploads = route == Route::upload;
  countTransfer(execution.runtime.partialResultStats, uploads ? kHost : device,
                uploads ? device : kHost, copy.bytes);
  waitUnlocked(execution.lock, {{backend.stream(Lane::work).mark()}});
}

std::size_t Combiner::bytesOf(Range items) const {
  return subtreeCount(items, execution_.framedTotal()) * kernels_.valueBytes;
}

Subtrees Combiner::reduce(const Task& task) {
  const Memory device = task.share.device;
  const Range items = execution_.framed(task.share.items);
  auto values = execution_.runtime.device(device).allocateTemporary(bytesOf(items));
  execution_.launchReading(task, kernels_.reduce, {.subtrees = values->data()});
  return {device, items, std::move(values)};
}

void Combiner::push(const Subtrees& subtrees, bool leavesPrefixes) {
  combine(subtrees.device, {.items = subtrees.items,
                            .subtrees = subtrees.values->data(),
                            .leavesPrefixes = leavesPrefixes});
  to_ = subtrees.items.end;
}

void Combiner::pushAll(std::vector<Subtrees>& parts) {
  std::ranges::sort(parts, {}, [](const Subtrees& part) { return part.items.begin; });
  for (const Subtrees& part : parts) push(part);
}

void Combiner::finish(Memory device, std::byte* result) {
  combine(device, {.items = {to_, to_}, .result = result});
}

Subtrees Combiner::upload(Memory device, Range items, const std::byte* values) {
  auto block = execution_.runtime.device(device).allocateTemporary(bytesOf(items));
  copyNow(execution_, device, Route::upload, {block->data(), values, block->bytes()});
  return {device, items, std::move(block)};
}

void Combiner::uploadStack(Memory device, std::size_t to, const std::byte* values) {
  to_ = to;
  moveStackTo(device);
  copyNow(execution_, device, Route::upload, {stack_->data(), values, bytesOf({from_, to_})});
}

void Combiner::downloadStack(std::byte* values) {
  copyNow(execution_, stackDevice_, Route::download,
          {values, stack_->data(), bytesOf({from_, to_})});
}

void Combiner::moveStackTo(Memory device) {
  if (stack_ && device == stackDevice_) return;
  const std::size_t total = execution_.framedTotal();
  const std::size_t depth = from_ == 0 ? treeDepth(total) : mostSubtrees(total);
  Device& home = execution_.runtime.device(device);
  auto moved = home.allocateTemporary(depth * kernels_.valueBytes);
  if (stack_ && to_ != from_) {
    const Label label = partialResults();
    copyBetweenDevices(execution_.runtime,
                       {stackDevice_, stack_->data(), 0, &stack_->uses(), &label},
                       {device, moved->data(), 0, &moved->uses(), &label}, bytesOf({from_, to_}),
                       execution_.runtime.partialResultStats);
  }
  moved->uses().orderBefore(home.backend.stream(Lane::work), kEverything, Access::write);
  stack_ = std::move(moved);
  stackDevice_ = device;
}

void Combiner::combine(Memory device, Launch part) {
  moveStackTo(device);
  part.stack = stack_->data();
  part.stackFrom = from_;
  execution_.launchOn(device, kernels_.combine, part);
  stack_->uses().add(kEverything, Access::write, execution_.fenceOn(device));
}

}  // namespace mirrored::detail
