#pragma once

#include <optional>
#include <vector>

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

/// Messages of any length that are under way. Two ranks post those between them in the same order.
class Messages {
 public:
  explicit Messages(const OwnComm& comm) : comm_(comm) {}

  /// With no `data`, the receiver learns that this rank has failed.
  void send(int to, const std::byte* data, std::size_t bytes);
  void receive(int from, std::byte* data, std::size_t bytes);
  /// Waits for all of them. Returns a rank that sent no data, if there is one.
  std::optional<int> finish();

 private:
  const OwnComm& comm_;
  std::vector<MPI_Request> requests_;
  std::vector<bool> isReceive_;
};

}  // namespace mirrored::detail
