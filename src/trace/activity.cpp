#include "trace/activity.hpp"

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

struct Advice {
  const char* explanation;
  const char* remedy;
};

constexpr Advice kAdvice[] = {
    {"uploaded unchanged, after a non-const begin(), data() or reference",
     "To read, use cbegin(), std::as_const(v), get(i) or hostRead(). To change a part, use ref(i), "
     "set(), "
     "update() or slice(first, count).hostReadWrite()."},
    {"uploaded unchanged, after hostReadWrite()",
     "To read, use hostRead(). To change a part, use slice(first, count).hostReadWrite()."},
    {"uploaded again after eviction",
     "Raise setMemoryLimit(), call releaseDevice() on what is idle, or do several steps on one "
     "slice before the next."},
    {"downloaded by single elements, each with a wait",
     "Call copyDeviceToHost() or hostRead() first; leave a reduction's result on the device with "
     "reduceInto() and whole()."},
    {"processed on the host, by a skeleton in a file that nvcc did not compile",
     "Compile that file as CUDA."},
    {"processed on the host, by a skeleton that uses std::complex", "Use cuda::std::complex."},
    {"sent again and again to several devices, as a whole() input",
     "Unless each element needs all of it, use window() for neighbours, gathered(v, index) for "
     "elements by index, or segments(v, offsets) for runs."},
    {"uploaded unchanged or only moved, after insert() or erase()",
     "Use insertAt(index, values) or eraseAt(index, count), which move the values where they "
     "are."}};

}  // namespace

Activity::Kind Activity::kindOf(Memory from, Memory to) {
  if (from == kZeros) return Kind::fill;
  if (from == to) return Kind::localCopy;
  if (from == kHost) return Kind::upload;
  return to == kHost ? Kind::download : Kind::peerCopy;
}

const char* Activity::kindName() const {
  constexpr const char* kNames[] = {"upload", "download", "peer copy", "local copy",
                                    "fill",   "kernel",   "replay",    "flush"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::size_t Activity::bytes() const {
  std::size_t sum = 0;
  for (const LabelledRange& labelled : ranges) sum += labelled.bytes;
  return sum;
}

std::string Activity::title() const {
  if (isIssue()) return kindName() + (" of " + std::to_string(runs));
  const std::string verb = kind == Kind::kernel ? cause : kindName();
  return ranges.empty() ? verb : verb + ' ' + ranges.front().label.text();
}

std::string Activity::sentence() const {
  if (isIssue()) return title() + " held commands, for " + cause;
  std::ostringstream out;
  out << kindName();
  for (const LabelledRange& labelled : ranges)
    out << ' ' << labelled.label.text() << ' ' << labelled.range;
  out << ", " << bytes() << " bytes ";
  if (from == to || from == kZeros) {
    out << "on ";
  } else {
    out << "from " << nameOf(from) << " to ";
  }
  out << nameOf(to) << ", for " << cause;
  return out.str();
}

const char* explanationOf(Waste waste) {
  return kAdvice[static_cast<std::size_t>(waste)].explanation;
}
const char* remedyFor(Waste waste) { return kAdvice[static_cast<std::size_t>(waste)].remedy; }

}  // namespace mirrored::detail
