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

// While a subtree is incomplete, the stack has those before it and at most one for each level.
std::size_t Combiner::greatestDepth() const {
  const std::size_t total = executor_.scheduler().total();
  std::size_t depth = 1;
  forEachSubtree({pushed_.begin, std::min(end_, total)}, total, [&](Range subtree, std::size_t k) {
    depth = std::max(depth, k + std::max<std::size_t>(std::bit_width(subtree.size() / 2), 1));
  });
  return depth;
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

void Combiner::pushChunk(Round& round, const Part& chunk) {
  if (!chunk_.values || chunk_.values->bytes() < bytesOf(chunk.items)) {
    chunk_.values.reset();
    chunk_ = allocate(chunk.device, chunk.items);
  }
  chunk_.items = chunk.items;
  round.launchReading(chunk, kernels_.reduce, {.subtrees = chunk_.values->data()});
  push(chunk_);
}

void Combiner::pushStackOf(Combiner& next) {
  // Larger values come one at a time, so that no device needs room for two stacks.
  constexpr std::size_t kMostBytesAtOnce = std::size_t{256} << 10;
  chunk_.values.reset();
  Runtime& runtime = executor_.runtime();
  const Label label = partialResults();
  std::byte* values = next.stack_->data();
  for (Range rest = next.pushed_; !rest.empty(); rest.begin = pushed_.end) {
    const bool areFew = bytesOf(rest) <= kMostBytesAtOnce;
    const Subtrees some =
        allocate(stackDevice_, areFew ? rest : firstSubtree(rest, executor_.scheduler().total()));
    DeviceBlock& copy = *some.values;
    copyBetweenDevices(runtime, {next.stackDevice_, values, 0, &next.stack_->uses(), &label},
                       {stackDevice_, copy.data(), 0, &copy.uses(), &label}, copy.bytes(),
                       runtime.partialResultStats);
    copy.uses().orderBefore(runtime.device(stackDevice_).work, kEverything, Access::read);
    push(some);
    values += copy.bytes();
  }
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
  Device& home = runtime.device(device);
  auto moved = home.allocateTemporary(greatestDepth() * kernels_.valueBytes);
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
