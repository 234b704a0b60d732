#include "messages.hpp"

namespace mirrored::detail {

void Messages::sendBytes(int to, const std::byte* data, std::size_t bytes) {
  forEachPiece(bytes, [&](std::size_t offset, int count) {
    isReceive_.push_back(false);
    checkMpi(MPI_Isend(data == nullptr ? nullptr : data + offset, data == nullptr ? 0 : count,
                       MPI_BYTE, to, 0, comm_.handle, &requests_.emplace_back()),
             "MPI_Isend");
  });
}

void Messages::receiveBytes(int from, std::byte* data, std::size_t bytes) {
  forEachPiece(bytes, [&](std::size_t offset, int count) {
    isReceive_.push_back(true);
    checkMpi(
        MPI_Irecv(data + offset, count, MPI_BYTE, from, 0, comm_.handle, &requests_.emplace_back()),
        "MPI_Irecv");
  });
}

void Messages::send(const Exchange& exchange, std::size_t rowBytes,
                    const std::function<const std::byte*(std::size_t)>& addressOf) {
  for (const Transfer& transfer : exchange) {
    if (transfer.from != comm_.rank) continue;
    for (const Range rows : transfer.ranges)
      sendBytes(transfer.to, addressOf(rows.begin), rows.size() * rowBytes);
  }
}

void Messages::receive(const Exchange& exchange, std::size_t rowBytes,
                       const std::function<std::byte*(std::size_t)>& addressOf) {
  for (const Transfer& transfer : exchange) {
    if (transfer.to != comm_.rank) continue;
    for (const Range rows : transfer.ranges)
      receiveBytes(transfer.from, addressOf(rows.begin), rows.size() * rowBytes);
  }
}

std::optional<int> Messages::finish() {
  std::vector<MPI_Status> statuses(requests_.size());
  checkMpi(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), statuses.data()),
           "MPI_Waitall");
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    int count = 1;
    if (isReceive_[k]) MPI_Get_count(&statuses[k], MPI_BYTE, &count);
    if (count == 0) return statuses[k].MPI_SOURCE;
  }
  return {};
}

}  // namespace mirrored::detail
