#include "batched.hpp"

#include "device/emulated/emulated_backend.hpp"
#include "runtime/runtime.hpp"
#include "support.hpp"

BatchState batchStateOf(const Context& context) {
  const mirrored::detail::Lock lock = context.runtime().lock();
  const mirrored::detail::Batcher& batcher = context.runtime().batcher();
  return {batcher.heldCount(), batcher.graphs().commandCount(), batcher.failures()};
}

bool isEmulated(const Context& context) {
  return context.runtime().kind == mirrored::detail::DeviceKind::emulated;
}

bool mustReplay(const Context& context) {
  return isEmulated(context) && context.runtime().verifier() == nullptr;
}

void passTime(const Context& context, std::chrono::microseconds time) {
  if (!isEmulated(context)) return;
  auto& device =
      static_cast<mirrored::detail::EmulatedBackend&>(context.runtime().device(0).backend);
  device.machine().clock = device.now() + time;
}

Context checkSameInABatch(const std::string& spec, const Program& program) {
  BOOST_TEST_INFO_SCOPE("on " << spec);
  const Context plain(spec);
  Seen expected;
  program(plain, expected);

  Context batched(spec);
  Seen seen;
  {
    const LaunchBatch batch(batched);
    program(batched, seen);
  }
  BOOST_CHECK(!seen.bits.empty());
  CHECK_SAME(seen.bits, expected.bits);
  BOOST_CHECK(batched.stats() == plain.stats());
  BOOST_CHECK(batched.partialResultStats() == plain.partialResultStats());
  BOOST_CHECK_EQUAL(takeTraffic(batched), takeTraffic(plain));
  const BatchState state = batchStateOf(batched);
  BOOST_CHECK_EQUAL(state.held + state.failures, 0);
  BOOST_TEST_MESSAGE(state.inGraphs << " commands are in graphs on " << spec);
  return batched;
}

void checkSameWhenReplayed(const std::string& spec, const Program& program) {
  const Context batched = checkSameInABatch(spec, program);
  BOOST_CHECK_MESSAGE(batchStateOf(batched).inGraphs != 0 || !mustReplay(batched),
                      "nothing was replayed on " << spec);
}
