#include "device/link_probe.hpp"

#include <array>

#include "device/batch/batcher.hpp"
#include "device/device_block.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {

bool linkWorks(Backend& from, Backend& to, bool plain) {
  constexpr std::size_t kBytes = 1024;
  std::array<std::byte, kBytes> sent{};
  std::array<std::byte, kBytes> received{};
  for (std::size_t i = 0; i < kBytes; ++i) sent[i] = static_cast<std::byte>(i % 251 + 1);

  const Unbatched unbatched;  // in a batch a kernel would copy, and CUDA's own copy go untried
  const bool copied = quietly([&] {
    const auto source = DeviceBlock::tryMake(from, kBytes, Lane::work, plain);
    const auto target = DeviceBlock::tryMake(to, kBytes, Lane::work, plain);
    if (!source || !target) return;
    from.copy(Route::upload, {{{source->data(), sent.data(), kBytes}}}, false, Lane::work);
    from.stream(Lane::work).synchronize();
    to.copy(Route::zero, {{{target->data(), nullptr, kBytes}}}, false, Lane::work);
    to.copyFromPeer(from, {{{target->data(), source->data(), kBytes}}});
    to.copy(Route::download, {{{received.data(), target->data(), kBytes}}}, false, Lane::work);
    to.stream(Lane::work).synchronize();
  });
  return copied && received == sent;
}

}  // namespace mirrored::detail
