#include "halo_step.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

bool isSharedHalo(const Operand& operand) {
  return operand.team != nullptr && operand.pattern->farHalo() && !operand.range.empty();
}

}  // namespace

HaloStep::Ghosts::Ghosts(const Operand& near, const Operand& far, const RankJob& local, int rank)
    : near(near),
      far(far),
      rowLength(elementsPerRow(far)),
      rowBytes(rowLength * far.storage->elementSize),
      own(ownBlockOf(far)),
      plan(*far.rows, rank, [&](int any) {
        const Range items = local.itemsOf(any);
        return Reach{near.touchedBy(items).elements.inUnitsOf(rowLength),
                     far.touchedBy(items).elements.inUnitsOf(rowLength)};
      }) {}

bool HaloStep::Ghosts::areNoneFor(Range items) const {
  const Range read = near.touchedBy(items).elements.hull(far.touchedBy(items).elements);
  return read.empty() || own.contains(read);
}

Touched HaloStep::Ghosts::touchedBy(const Operand& operand, Range items) const {
  if (areNoneFor(items)) return {};
  return {.items = Range{0, plan.inboxRows}.shifted(plan.firstGhost).scaled(rowLength),
          .elements = operand.range,
          .gap = plan.gap.scaled(rowLength)};
}

bool HaloStep::isNeededFor(const Job& whole) {
  return mpiTeamOf(firstShared(whole)).comm->size > 1 &&
         std::ranges::any_of(whole.operands, isSharedHalo);
}

HaloStep::HaloStep(MpiTeam& team, const Job& whole, RankJob& local) : team_(team), local_(local) {
  std::size_t received = 0;
  std::size_t sent = 0;
  for (std::size_t k = 0; k < whole.operands.size(); ++k) {
    if (!isSharedHalo(whole.operands[k])) continue;
    checkAccess(whole.name, local.job().operands[k]);
    Ghosts& ghosts =
        windows_.emplace_back(whole.operands[k - 1], whole.operands[k], local, team.comm->rank);
    ghosts.inInbox = roundUp(received, kAlignment);
    ghosts.inOutbox = roundUp(sent, kAlignment);
    received = ghosts.inInbox + ghosts.plan.inboxRows * ghosts.rowBytes;
    sent = ghosts.inOutbox + ghosts.plan.outboxRowOf(ghosts.plan.total) * ghosts.rowBytes;
  }
  inbox_ = &roomFor(team.inbox, received);
  outbox_ = &roomFor(team.outbox, sent);
  outbox_->waitUntilPacked();  // a refused call may have left copies running
  for (const Ghosts& ghosts : windows_) {
    for (const Range rows : ghosts.plan.packed) {
      outbox_->pack(*ghosts.far.storage,
                    rows.scaled(ghosts.rowLength).countedFrom(ghosts.own.begin),
                    ghosts.inOutbox + ghosts.plan.outboxRowOf(rows.begin) * ghosts.rowBytes);
    }
    if (ghosts.plan.inboxRows == 0) continue;
    local.replaceFarRows(
        static_cast<std::size_t>(&ghosts.far - whole.operands.data()),
        {.storage = &inbox_->storage(),
         .range = Range{0, ghosts.plan.inboxRows * ghosts.rowBytes}.shifted(ghosts.inInbox),
         .pattern = &ghosts});
  }
}

Parcel& HaloStep::roomFor(std::optional<Parcel>& parcel, std::size_t bytes) const {
  if (parcel && parcel->size() >= bytes) return *parcel;
  return parcel.emplace(team_.context, bytes, team_.passesDevicePointers);
}

// The items around the middle one that read no ghosts.
Range HaloStep::interior() const {
  const auto needNone = [&](Range items) {
    return std::ranges::all_of(windows_,
                               [&](const Ghosts& each) { return each.areNoneFor(items); });
  };
  const Range all = local_.items();
  const std::size_t middle = all.begin + all.size() / 2;
  const Range within{
      firstWhere({all.begin, middle}, [&](std::size_t i) { return needNone({i, middle + 1}); }),
      firstWhere({middle, all.end}, [&](std::size_t i) { return !needNone({middle, i + 1}); })};
  return within.end == middle ? Range{all.begin, all.begin} : within;
}

void HaloStep::post(Messages& messages, std::exception_ptr& failure) {
  const std::exception_ptr unready = failureOf([&] {
    for (const Ghosts& ghosts : windows_) {
      const Range bytes = Range{0, ghosts.plan.inboxRows * ghosts.rowBytes}.shifted(ghosts.inInbox);
      if (!bytes.empty()) inbox_->receive(bytes);
    }
    outbox_->waitUntilPacked();
  });
  if (!failure) failure = unready;
  for (const Ghosts& ghosts : windows_) {
    messages.receive(ghosts.plan.receives, ghosts.rowBytes, [&](std::size_t row) {
      return inbox_->data() + ghosts.inInbox + ghosts.plan.inboxRowOf(row) * ghosts.rowBytes;
    });
    messages.send(ghosts.plan.sends, ghosts.rowBytes, [&](std::size_t row) {
      const std::size_t offset = ghosts.inOutbox + ghosts.plan.outboxRowOf(row) * ghosts.rowBytes;
      return unready ? nullptr : outbox_->data() + offset;
    });
  }
}

// A GPU is given its work before the host waits for anything. The host's own kernels block, so
// there the messages go first.
void HaloStep::exchangeBeside(const std::function<void()>& work) {
  inbox_->withDeviceCurrent([&] {
    Messages messages(*team_.comm);
    std::exception_ptr failure;
    const bool postsFirst = outbox_->isPacked();
    if (postsFirst) post(messages, failure);
    if (!failure) failure = failureOf(work);
    if (!postsFirst) post(messages, failure);
    const std::optional<int> failed = messages.finish();

    if (failure) std::rethrow_exception(failure);
    if (failed)
      throw MpiError(message(local_.job().name, "rank ", *failed, " failed, and sent no halo"));
  });
}

void HaloStep::runMap(const Kernels& kernels) {
  const auto runOn = [&](Range items) {
    Job job = local_.job();
    job.only = items;
    if (!items.empty()) runJob(job, kernels);
  };
  const Range inner = interior();
  exchangeBeside([&] { runOn(inner); });
  runOn({local_.items().begin, inner.begin});
  runOn({inner.end, local_.items().end});
}

}  // namespace mirrored::detail
