#include "halo_step.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

HaloShape haloShapeOf(const BlockJob& block, int ranks) {
  return {block.total, block.job().radius, block.operands.back().reach == Reach::wrapped, ranks};
}

}  // namespace

HaloStep::HaloStep(MpiTeam& ranks, BlockJob& block)
    : ranks_(ranks),
      block_(block),
      input_(*std::ranges::find(block.operands, Reach::halo, &Operand::reach)),
      rowBytes_(input_.itemLength * input_.storage->elementSize),
      plan_(haloShapeOf(block, ranks.comm->size), ranks.comm->rank),
      inbox_(roomFor(ranks.inbox, plan_.received)),
      outbox_(pack()) {
  if (block.operands.back().reach == Reach::wrapped) block.operands.pop_back();
  block.operands.push_back(inbox_.received(plan_.received * rowBytes_));
}

Parcel& HaloStep::roomFor(std::optional<Parcel>& parcel, std::size_t rows) const {
  const std::size_t bytes = rows * rowBytes_;
  if (parcel && parcel->size() >= bytes) return *parcel;
  return parcel.emplace(ranks_.context, bytes, ranks_.passesDevicePointers);
}

Parcel& HaloStep::pack() {
  checkAccess(block_.job().name, input_);
  std::size_t count = 0;
  for (const Range rows : plan_.packed) count += rows.size();
  Parcel& outbox = roomFor(ranks_.outbox, count);
  outbox.waitUntilPacked();  // a refused call may have left copies running
  std::size_t place = 0;
  for (const Range rows : plan_.packed) {
    const Range own{rows.begin - block_.items.begin, rows.end - block_.items.begin};
    outbox.pack(*input_.storage, own.scaled(input_.itemLength), place * rowBytes_);
    place += rows.size();
  }
  return outbox;
}

void HaloStep::post(Messages& messages, std::exception_ptr& failure) {
  const std::exception_ptr unready = failureOf([&] {
    inbox_.receive(plan_.received * rowBytes_);
    outbox_.waitUntilPacked();
  });
  if (!failure) failure = unready;
  for (const auto& [peer, rows, place] : plan_.receives) {
    messages.receive(peer, inbox_.data() + place * rowBytes_, rows.size() * rowBytes_);
  }
  for (const auto& [peer, rows, place] : plan_.sends) {
    messages.send(peer, unready ? nullptr : outbox_.data() + place * rowBytes_,
                  rows.size() * rowBytes_);
  }
}

void HaloStep::runRows(const KernelRef& kernel, Range rows, bool withGhosts) const {
  if (rows.empty()) return;
  Job job = block_.job();
  job.frame.only = rows;
  job.frame.hasGhosts = withGhosts;
  job.frame.ghosts = plan_.ghosts;
  if (!withGhosts) job.operands = job.operands.first(job.operands.size() - 1);
  runMap(job, kernel);
}

void HaloStep::run(const KernelRef& kernel) {
  inbox_.withDeviceCurrent([&] { runInteriorAndExchange(kernel); });
  runRows(kernel, {0, plan_.interior.begin}, true);
  runRows(kernel, {plan_.interior.end, block_.items.size()}, true);
}

// A GPU is given the interior before the host waits for anything. The host's own kernels block, so
// there the messages go first.
void HaloStep::runInteriorAndExchange(const KernelRef& kernel) {
  Messages messages(*ranks_.comm);
  std::exception_ptr failure;
  const bool postsFirst = outbox_.isPacked();
  if (postsFirst) post(messages, failure);
  if (!failure) failure = failureOf([&] { runRows(kernel, plan_.interior, false); });
  if (!postsFirst) post(messages, failure);
  const std::optional<int> failed = messages.finish();

  if (failure) std::rethrow_exception(failure);
  if (failed) throw MpiError(message("stencil", "rank ", *failed, " failed, and sent no halo"));
}

}  // namespace mirrored::detail
