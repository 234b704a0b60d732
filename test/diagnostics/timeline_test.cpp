#include <malloc.h>
#include <sys/wait.h>

#include <mirrored/containers/grid.hpp>
#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/containers/texture_array.hpp>

#include "traced.hpp"

using namespace std::string_literals;

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
static std::size_t heapBytes() { return __sanitizer_get_current_allocated_bytes(); }
#else
static std::size_t heapBytes() { return mallinfo2().uordblks; }
#endif

BOOST_FIXTURE_TEST_SUITE(timeline, Fresh)

BOOST_AUTO_TEST_CASE(aNameFollowsTheStorage) {
  Ints a(5);
  Ints b;
  a.setName("a");
  b.setName("b");
  BOOST_CHECK_EQUAL(Ints().name(), "");
  BOOST_CHECK_EQUAL(a.slice(1, 2).name(), "a");
  BOOST_CHECK_EQUAL(Ints(a).name(), "");
  b = a;
  a.swap(b);
  BOOST_CHECK_EQUAL(a.name() + b.name(), "ba");

  mirrored::MirroredGrid<int> grid({2, 2});
  grid.setName("grid");
  BOOST_CHECK_EQUAL(grid.rows(0, 1).name(), "grid");
  std::array<int, 2> memory{};
  mirrored::MirroredSpan span(memory);
  span.setName("span");
  const mirrored::MirroredSpan moved(std::move(span));
  BOOST_CHECK_EQUAL(moved.name(), "span");
}

CHILD_CASE(aLittleOfEverything) {
  const Context two(specOf(2));
  Ints x(5000, 1, two);
  Ints y(5000, two);
  x.setName("x");
  y.setName("y");
  deviceCopy(y, x);
  BOOST_CHECK_EQUAL(y.get(1500), 1);
  y.slice(10, 100).deviceRead(1).close();
  x.slice(0, 100).deviceReadWrite().close();
  two.setMemoryLimit(20'000);  // evicts x, or y, which is written

  mirrored::DeviceBuffer<int> buffer(10, Context(specOf(1)));
  buffer.setName("buffer");
  buffer.copyFromHost(counting(3), mirrored::Offset(2));
  mirrored::TextureArray<float> texture({.width = 8}, buffer.context());
  texture.setName("texture");
  texture.assign(counting<float>(8));
  BOOST_CHECK_EQUAL(buffer.name() + texture.name(), "buffertexture");
}

BOOST_AUTO_TEST_CASE(eachCopyAndKernelIsExplained) {
  const TracedRun run("aLittleOfEverything");
  const auto keys = {"container", "range", "bytes", "from", "to", "cause"};
  CHECK_LINES(run.lines("upload", keys), "buffer|8-20|12|the host|device 0|copyFromHost",
              "texture|0-32|32|the host|device 0|TextureArray::assign",
              "x|0-5000|20000|the host|device 0|map");
  CHECK_LINES(run.lines("download", keys),
              "y|0-5000|15504|device 0|the host|eviction for setMemoryLimit",
              "y|1024-2048|4096|device 0|the host|element access");
  CHECK_LINES(run.lines("peer copy", keys), "y|10-110|400|device 0|device 1|deviceRead");
  CHECK_LINES(run.lines("kernel", {"container", "range", "bytes", "device", "cause"}),
              "y|0-5000|40000|device 0|map");
}

BOOST_AUTO_TEST_CASE(timesAreThoseAtWhichTheWorkRan) {
  const TracedRun run("aLittleOfEverything");
  const auto first = [&](const char* category, const std::string& container) {
    const std::vector<Json> events = run.events(category);
    return *std::ranges::find(events, container,
                              [](const Json& e) { return e.get("args.container", ""); });
  };
  double end = 0;
  for (const Json& event : {first("upload", "x"), first("kernel", "y"), first("download", "y")}) {
    BOOST_CHECK(event.get("args.untimed", "").empty());
    BOOST_CHECK_GE(std::stod(event.get("ts", "")), end - 2);
    BOOST_CHECK_GT(std::stod(event.get("dur", "")), 0);
    end = std::stod(event.get("ts", "")) + std::stod(event.get("dur", ""));
  }
}

CHILD_CASE(oddNames) {
  for (const std::string& name :
       {"\"},{\\"s, "a\n\t\0\x1b"s, "größe 温 🌡"s, "\xff\xc0\xaf\xed\xa0\x80\xe2\x82"s}) {
    Ints v({1}, Context(specOf(1)));
    v.setName(name);
    v.copyHostToDevice();
  }
}

BOOST_AUTO_TEST_CASE(namesStayText) {
  CHECK_LINES(TracedRun("oddNames").lines("upload", {"container"}), "\"},{\\", "a\n\t\0\x1b"s,
              "größe 温 🌡", "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
  const ChildRun summary = runChild("oddNames", "MIRRORED_TRACE=summary");
  checkSays(summary, R"(a\u000a\u0009\u0000\u001b)");
}

CHILD_CASE(workThatIsNeverAwaited) {
  static Ints& kept = *new Ints(100, 1, Context(specOf(1)));
  deviceAdd(kept, 1);
}

BOOST_AUTO_TEST_CASE(unfinishedWorkIsListedAtExit) {
  CHECK_LINES(TracedRun("workThatIsNeverAwaited").lines("kernel", {"cause"}), "map");
}

CHILD_CASE(forkAndExit) {
  const Ints v({1, 2, 3}, Context("emulated:1"));
  BOOST_CHECK_EQUAL(deviceSum(v), 6);
  std::fflush(nullptr);
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

BOOST_AUTO_TEST_CASE(aForkedChildLeavesTheFileAlone) {
  CHECK_LINES(TracedRun("forkAndExit").lines("upload", {"bytes"}), "12");
}

CHILD_CASE(findItsOwnFile) {
  BOOST_CHECK(std::filesystem::remove("of." + std::to_string(getpid()) + ".json"));
}

BOOST_AUTO_TEST_CASE(eachProcessCanHaveItsOwnFile) {
  requirePassed(runChild("findItsOwnFile", "MIRRORED_TRACE=of.%p.json"));
}

CHILD_CASE(aLongRun) {
  const Context one(specOf(1));
  const auto heapAfter = [&](int calls) {
    for (int k = 0; k < calls; ++k) {
      Ints v(1, one);
      if (k % 2 == 0) v.setName(std::to_string(calls) + '.' + std::to_string(k));
      deviceFill(v, 1);
    }
    one.synchronize();
    deviceFill(Ints(1, one).slice(0, 1), 1);
    return heapBytes();
  };
  const std::size_t early = heapAfter(3000);
  BOOST_CHECK_GT(early, 0);
  BOOST_CHECK_LE(heapAfter(12'000), early + 200'000);
}

BOOST_AUTO_TEST_CASE(memoryDoesNotGrowWithTheRun) {
  const std::string path = "long." + std::to_string(getpid()) + ".json";
  for (const std::string& mode : {path, "summary"s}) {
    const ChildRun run = runChild("aLongRun", "MIRRORED_TRACE=" + mode);
    requirePassed(run);
    BOOST_CHECK_LT(run.output.size(), 10'000);
  }
  BOOST_CHECK_GT(std::filesystem::file_size(path), 15'000 * 100);
  std::filesystem::remove(path);
}

BOOST_AUTO_TEST_CASE(aBadRequestIsRefused) {
  checkSays(runChild("oddNames", "MIRRORED_TRACE=1"), "expected summary or a file name");
  checkSays(runChild("oddNames", "MIRRORED_TRACE=missing/folder.json"),
            "cannot write missing/folder.json: No such");
}

#ifdef NVTX_LISTENER
BOOST_AUTO_TEST_CASE(aProfilerSeesTheSame) {
  const ChildRun run = runChild("aLittleOfEverything", "NVTX_INJECTION64_PATH='" NVTX_LISTENER "'");
  checkSays(run, "<upload x [0, 5000), 20000 bytes from the host to device 0, for map>");
  checkSays(run, "<kernel y [0, 5000) x [0, 5000), 40000 bytes on device 0, for map>");
}
#endif

BOOST_AUTO_TEST_SUITE_END()
