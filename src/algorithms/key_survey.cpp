#include "algorithms/key_survey.hpp"

#include "runtime/mirror/memo.hpp"

namespace mirrored::detail {
namespace {

// Fewer integers are sorted in less time than a look at them could save.
constexpr std::size_t kLeastGuessed = std::size_t{1} << 17;
// From this many on, a look pays even if the device idles until the host has its result.
constexpr std::size_t kLeastIdledFor = std::size_t{1} << 20;
// So many keys show that most use all their digits.
constexpr std::size_t kGlance = 4096;
constexpr std::size_t kDigitBits = 8;

}  // namespace

KeyHints KeySurvey::lookAt(std::size_t count, const std::function<void()>* meanwhile) const {
  const Operand keys{keys_.array, keys_.elementsOf({0, count})};
  Job job = call_.jobOver({&keys, 1}, worker_);
  job.meanwhile = meanwhile;
  return steps_.survey(job);
}

std::size_t KeySurvey::digitsIn(const KeyHints& hints) const {
  return ceilDiv(hints.bitsIn(keys_.bytesEach()).size(), kDigitBits);
}

bool KeySurvey::usesAllDigits(const KeyHints& hints) const {
  return digitsIn(hints) == keys_.bytesEach();
}

KeyHints KeySurvey::widened(const KeyHints& hints) const {
  if (usesAllDigits(hints)) return {};
  const std::size_t length = digitsIn(hints) * kDigitBits;
  if (length == 0) return {0};
  const std::size_t first = std::max(hints.bitsIn(keys_.bytesEach()).end, length) - length;
  return {((std::uint64_t{1} << length) - 1) << first};
}

// Floats must all be seen, for a NaN.
KeyHints KeySurvey::hints() const {
  if (steps_.hasFloatKeys) return lookAt(records_.count);
  const bool mayPay =
      records_.count >= kLeastIdledFor && keys_.bytesEach() > 1 && !usesAllDigits(lookAt(kGlance));
  return mayPay ? lookAt(records_.count) : KeyHints();
}

// A stable sort by the wrong digits keeps equal keys in their order, and so does no harm.
void KeySurvey::sortInPlace(const std::function<void(const KeyHints&)>& sort) const {
  if (steps_.hasFloatKeys || records_.count < kLeastGuessed || keys_.bytesEach() == 1)
    return sort(hints());
  const Memo::Key key{Memo::Topic::keyHints, {}};
  const auto last = std::static_pointer_cast<KeyHints>(Memo::attached(*keys_.array, key));
  const KeyHints guess = last ? *last : KeyHints();
  // Keys that had unused digits are all looked at again. Of other keys, many get the look of
  // `hints`, and fewer only a glance, which serves the next sort.
  const bool wereNarrow = !usesAllDigits(guess);
  const bool onlyGlances = !wereNarrow && records_.count < kLeastIdledFor;
  bool hasSorted = false;
  const std::function<void()> sortAsGuessed = [&] { sort(guess), hasSorted = true; };
  const KeyHints seen = wereNarrow    ? lookAt(records_.count, &sortAsGuessed)
                        : onlyGlances ? lookAt(kGlance, &sortAsGuessed)
                                      : hints();
  if (!hasSorted || (seen.varying & ~guess.varying) != 0) sort(onlyGlances ? guess : seen);

  Memo::attach(*keys_.array, key, std::make_shared<KeyHints>(widened(seen)));
  if (onlyGlances || seen.bounds.most == SIZE_MAX) return;
  const Range all = keys_.elementsOf({0, records_.count});
  Memo::note(*keys_.array, all, Memo::Topic::indexBounds, seen.bounds);
  if (!steps_.descends) Memo::note(*keys_.array, all, Memo::Topic::sortedBounds, seen.bounds);
}

}  // namespace mirrored::detail
