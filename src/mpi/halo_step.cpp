#include "halo_step.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

/// Stands in for the far items of a halo. The operand is all the bytes of the inbox, so that they
/// go up in one copy; `rows` numbers them so that the ghosts of one border are in their places.
class GhostRows final : public AccessPattern {
 public:
  GhostRows(Range rows, Halo halo) : rows_(rows), halo_(halo) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range /*items*/,
                                  std::size_t /*total*/) const override {
    return {rows_, operand.range};
  }
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t /*total*/) const override {
    return {operand.range.size(), 0};
  }
  [[nodiscard]] std::optional<Halo> farHalo() const override { return halo_; }

 private:
  Range rows_;
  Halo halo_;
};

}  // namespace

HaloStep::HaloStep(MpiTeam& team, const RankJob& local, const Operand& far, Halo halo)
    : team_(team),
      local_(local),
      far_(far),
      halo_(halo),
      rowBytes_(far.itemLength * far.storage->elementSize),
      exchange_(*far.rows, halo, team.comm->rank),
      inbox_(roomFor(team.inbox, exchange_.inboxRows)),
      outbox_(pack()) {}

Parcel& HaloStep::roomFor(std::optional<Parcel>& parcel, std::size_t rows) const {
  const std::size_t bytes = rows * rowBytes_;
  if (parcel && parcel->size() >= bytes) return *parcel;
  return parcel.emplace(team_.context, bytes, team_.passesDevicePointers);
}

Parcel& HaloStep::pack() {
  checkAccess(local_.job().name, far_);
  Parcel& outbox = roomFor(team_.outbox, exchange_.outboxRowOf(exchange_.total));
  outbox.waitUntilPacked();  // a refused call may have left copies running
  const std::size_t first = local_.items().begin;
  for (const Range rows : exchange_.packed) {
    outbox.pack(*far_.storage, Range{rows.begin - first, rows.end - first}.scaled(far_.itemLength),
                exchange_.outboxRowOf(rows.begin) * rowBytes_);
  }
  return outbox;
}

void HaloStep::post(Messages& messages, std::exception_ptr& failure) {
  const std::exception_ptr unready = failureOf([&] {
    // Own rows among the ghosts are not received, and must not be uploaded either.
    for (const HaloExchange::Border& border : exchange_.borders) {
      for (const Transfer& transfer : border.receives) {
        const Range rows = transfer.ranges.front();
        const std::size_t first = exchange_.inboxRowOf(border, rows.begin);
        inbox_.receive(Range{first, first + rows.size()}.scaled(rowBytes_));
      }
    }
    outbox_.waitUntilPacked();
  });
  if (!failure) failure = unready;
  for (const HaloExchange::Border& border : exchange_.borders) {
    messages.receive(border.receives, rowBytes_, [&](std::size_t row) {
      return inbox_.data() + exchange_.inboxRowOf(border, row) * rowBytes_;
    });
  }
  messages.send(exchange_.sends, rowBytes_, [&](std::size_t row) {
    return unready ? nullptr : outbox_.data() + exchange_.outboxRowOf(row) * rowBytes_;
  });
}

// Calls `use` with the job of `rows`, for which the inbox begins with the row `firstGhost`.
void HaloStep::withGhosts(Range rows, std::size_t firstGhost,
                          const std::function<void(const Job&)>& use) const {
  const std::span<const Operand> given = local_.job().operands;
  std::vector operands(given.begin(), given.end());
  const GhostRows pattern(Range{0, exchange_.inboxRows}.shifted(firstGhost), halo_);
  operands[static_cast<std::size_t>(&far_ - given.data())] = {
      .storage = &inbox_.storage(),
      .range = {0, exchange_.inboxRows * rowBytes_},
      .pattern = &pattern};
  Job job = local_.jobOver(operands);
  job.only = rows;
  use(job);
}

void HaloStep::withWholeJob(const std::function<void(const Job&)>& use) const {
  withGhosts(local_.items(), 0, use);
}

void HaloStep::run(const Kernels& kernels) {
  inbox_.withDeviceCurrent([&] { runInteriorAndExchange(kernels); });
  for (const HaloExchange::Border& border : exchange_.borders) {
    withGhosts(border.rows,
               (border.ghosts.begin + exchange_.total - border.inboxRow) % exchange_.total,
               [&](const Job& job) { runJob(job, kernels); });
  }
}

// A GPU is given the interior before the host waits for anything. The host's own kernels block, so
// there the messages go first.
void HaloStep::runInteriorAndExchange(const Kernels& kernels) {
  Messages messages(*team_.comm);
  std::exception_ptr failure;
  const bool postsFirst = outbox_.isPacked();
  if (postsFirst) post(messages, failure);
  Job interior = local_.job();
  interior.only = exchange_.interior;
  if (!failure && !interior.only.empty()) failure = failureOf([&] { runJob(interior, kernels); });
  if (!postsFirst) post(messages, failure);
  const std::optional<int> failed = messages.finish();

  if (failure) std::rethrow_exception(failure);
  if (failed) throw MpiError(message(interior.name, "rank ", *failed, " failed, and sent no halo"));
}

}  // namespace mirrored::detail
