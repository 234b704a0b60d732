#include "loan.hpp"

#include "halo_exchange.hpp"
#include "messages.hpp"
#include "mirrored/runtime/views.hpp"
#include "rank_job.hpp"

namespace mirrored::detail {
namespace {

constexpr int kRequestTag = 1;
// An array keeps this many, so that wants which change in every call take bounded memory.
constexpr std::size_t kLoansPerArray = 4;

constexpr std::uint64_t lacksBit(std::size_t slot) { return std::uint64_t{1} << slot; }
constexpr std::uint64_t changedBit(std::size_t slot) { return lacksBit(kLoanSlots + slot); }

}  // namespace

// The ranks fill the slots alike. So where each finds its own wants in one slot, all that those
// ask of each other is as it was.
std::shared_ptr<Storage> Loan::borrow(Agreement& agreement, const Operand& shared,
                                      std::span<const Range> wanted, Memory reader) {
  OwnComm& comm = agreement.comm();
  const Version now = versionOf(*shared.storage, {0, shared.storage->size});
  std::array<std::shared_ptr<Loan>, kLoanSlots> loans;
  std::uint64_t flags = 0;
  for (std::size_t slot = 0; slot < kLoanSlots; ++slot) {
    loans[slot] = comm.loans[slot].loan.lock();
    if (!loans[slot] || !loans[slot]->isFor(shared, now, wanted)) {
      flags |= lacksBit(slot);
    } else if (loans[slot]->deliveredWrites_ != now.writes) {
      flags |= changedBit(slot);
    }
  }
  flags = agreement.settle(nullptr, flags);

  auto slot = static_cast<std::size_t>(std::countr_one(flags));
  if (slot >= kLoanSlots) {
    slot = static_cast<std::size_t>(std::ranges::min_element(comm.loans, {}, &LoanSlot::lastUse) -
                                    comm.loans.begin());
    comm.loans[slot].loan = loans[slot] = std::make_shared<Loan>(comm, shared, wanted);
    loans[slot]->array_ = now.array;
    Memo::attach(*shared.storage, {Memo::Topic::borrowed, {slot % kLoansPerArray}}, loans[slot]);
    flags |= changedBit(slot);
  }
  comm.loans[slot].lastUse = ++comm.loanUses;
  Loan& loan = *loans[slot];
  if ((flags & changedBit(slot)) != 0) {
    loan.deliveredWrites_.reset();
    loan.deliver(agreement, shared, reader);
    loan.deliveredWrites_ = now.writes;
  }
  return loan.values_;
}

Loan::Loan(const OwnComm& comm, const Operand& shared, std::span<const Range> wanted)
    : wanted_(wanted.begin(), wanted.end()),
      block_(ownBlockOf(shared)),
      sharedSize_(shared.range.size()) {
  Partition blocks = *shared.rows;
  blocks.scale(elementsPerRow(shared));
  Exchange requests;
  std::size_t packed = 0;
  for (const Range run : wanted) {
    for (const auto& [owner, self, piece] : planFetch(blocks, run, comm.rank)) {
      const Range place = Range{0, piece.front().size()}.shifted(packed);
      packed = place.end;
      if (owner == self) continue;
      if (requests.empty() || requests.back().to != owner) {
        requests.push_back({self, owner, {}});
        receives_.push_back({owner, self, {}});
      }
      requests.back().ranges.push_back(piece.front());
      appendRange(receives_.back().ranges, place);
    }
  }
  exchangeRequests(comm, requests);
}

bool Loan::isFor(const Operand& shared, const Version& now, std::span<const Range> wanted) const {
  return array_ == now.array && sharedSize_ == shared.range.size() &&
         block_ == ownBlockOf(shared) && std::ranges::equal(wanted_, wanted);
}

// A rank enters the barrier once its own requests have been received. When all have, none is left.
void Loan::exchangeRequests(const OwnComm& comm, const Exchange& requests) {
  std::vector<MPI_Request> sent;
  for (const auto& [self, owner, runs] : requests) {
    forEachPiece(runs.size() * sizeof(Range),
                 [&, to = owner, all = runs.data()](std::size_t offset, int count) {
                   checkMpi(MPI_Issend(all + offset / sizeof(Range), count, MPI_BYTE, to,
                                       kRequestTag, comm.handle, &sent.emplace_back()),
                            "MPI_Issend");
                 });
  }
  std::map<int, std::vector<Range>> received;
  // Receives requests until `isDone(flag)`, an MPI test, sets its flag.
  const auto receiveUntil = [&](const auto& isDone) {
    for (int done = 0; done == 0; checkMpi(isDone(&done), "MPI_Test")) {
      int found = 0;
      MPI_Status status;
      checkMpi(MPI_Iprobe(MPI_ANY_SOURCE, kRequestTag, comm.handle, &found, &status), "MPI_Iprobe");
      if (found == 0) continue;
      int bytes = 0;
      MPI_Get_count(&status, MPI_BYTE, &bytes);
      std::vector<Range>& runs = received[status.MPI_SOURCE];
      const std::size_t before = runs.size();
      runs.resize(before + static_cast<std::size_t>(bytes) / sizeof(Range));
      checkMpi(MPI_Recv(runs.data() + before, bytes, MPI_BYTE, status.MPI_SOURCE, kRequestTag,
                        comm.handle, MPI_STATUS_IGNORE),
               "MPI_Recv");
    }
  };
  receiveUntil([&](int* done) {
    return MPI_Testall(static_cast<int>(sent.size()), sent.data(), done, MPI_STATUSES_IGNORE);
  });
  MPI_Request barrier = MPI_REQUEST_NULL;
  checkMpi(MPI_Ibarrier(comm.handle, &barrier), "MPI_Ibarrier");
  receiveUntil([&](int* done) { return MPI_Test(&barrier, done, MPI_STATUS_IGNORE); });
  for (auto& [rank, runs] : received) orders_.push_back({rank, std::move(runs)});
}

// All that can fail of a delivery. Afterwards the host has what is sent, and room for the rest.
void Loan::packOwn(const Operand& shared, Memory reader, const char* operation) {
  Storage& block = *shared.storage;
  for (auto& [rank, runs, values] : orders_) {
    if (!values) values = makePackedArray(block, sizeOf(runs));
    pack(block, movesOf(runs, block_, 0), *values, kHost, operation);
    copyDeviceToHost(*values, {0, values->size});
  }
  if (wanted_.empty()) return;
  if (!values_) values_ = makePackedArray(block, sizeOf(wanted_));
  pack(block, movesOf(wanted_, block_, 0), *values_, reader, operation);
  for (const Transfer& transfer : receives_)
    closeView(*values_, openHostView(*values_, transfer.ranges.front(), Access::write).view);
}

void Loan::deliver(Agreement& agreement, const Operand& shared, Memory reader) {
  agreement.settle(failureOf([&] { packOwn(shared, reader, agreement.operation()); }));
  const std::size_t bytes = shared.storage->elementSize;
  Messages messages(agreement.comm());
  messages.receive(receives_, bytes, [&](std::size_t k) { return values_->host + k * bytes; });
  for (const Order& order : orders_) {
    messages.send({{agreement.comm().rank, order.rank, {{0, order.values->size}}}}, bytes,
                  [&](std::size_t /*first*/) { return order.values->host; });
  }
  messages.finish();
}

}  // namespace mirrored::detail
