#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "coherence/planner.hpp"
#include "own_comm.hpp"

namespace mirrored::detail {

/// MPI counts in `int`, so a longer message goes in pieces of this size.
inline constexpr std::size_t kMaxMessageBytes = std::size_t{1} << 30;

/// Calls `visit(offset, count)` for the pieces of a message.
template <std::invocable<std::size_t, int> Visit>
void forEachPiece(std::size_t bytes, const Visit& visit) {
  for (std::size_t done = 0; done < bytes; done += kMaxMessageBytes) {
    visit(done, static_cast<int>(std::min(kMaxMessageBytes, bytes - done)));
  }
}

/// Carries exchanges between ranks, as messages of any length. Two ranks must post those between
/// them in the same order.
class Messages {
 public:
  explicit Messages(const OwnComm& comm) : comm_(comm) {}

  /// Posts the transfers of `exchange` that leave this rank. `addressOf(row)` is where a row of
  /// `rowBytes` is. If it gives null, the receiver learns that this rank has failed.
  void send(const Exchange& exchange, std::size_t rowBytes,
            const std::function<const std::byte*(std::size_t)>& addressOf);
  /// Posts the transfers that arrive at this rank, likewise.
  void receive(const Exchange& exchange, std::size_t rowBytes,
               const std::function<std::byte*(std::size_t)>& addressOf);
  /// Waits for all of them. Returns a rank that sent no data, if there is one.
  std::optional<int> finish();

 private:
  void sendBytes(int to, const std::byte* data, std::size_t bytes);
  void receiveBytes(int from, std::byte* data, std::size_t bytes);

  const OwnComm& comm_;
  std::vector<MPI_Request> requests_;
  std::vector<bool> isReceive_;
};

}  // namespace mirrored::detail
