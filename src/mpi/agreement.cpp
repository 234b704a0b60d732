#include "agreement.hpp"

#include <climits>
#include <string_view>
#include <utility>

#include "device/error_codes.hpp"

namespace mirrored::detail {
namespace {

std::uint64_t hashOf(const Signature& call) {
  const auto& extents = call.shape.extents;
  const std::size_t numbers[] = {std::hash<std::string_view>()(call.name),
                                 call.size,
                                 call.shape.rank,
                                 extents[0],
                                 extents[1],
                                 extents[2],
                                 extents[3],
                                 call.elementSize,
                                 call.radius,
                                 call.partialBytes,
                                 call.wraps ? 1U : 0U,
                                 call.inputs,
                                 static_cast<std::size_t>(call.root)};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(numbers), sizeof(numbers)});
}

std::string describeCall(const Signature& call) {
  std::ostringstream text;
  text << call.name << " on ";
  call.shape.rank == 0 ? text << call.size : text << describe(call.shape);
  text << " elements of " << call.elementSize << " bytes";
  if (call.radius != 0) text << ", radius " << call.radius << (call.wraps ? ", wrapping" : "");
  if (call.partialBytes != 0) text << ", into " << call.partialBytes << " bytes";
  if (call.root != kEveryRank) text << ", root " << call.root;
  if (call.inputs != 0) text << ", with inputs that hash to " << std::hex << call.inputs;
  return text.str();
}

/// An exception, as it travels.
struct Failure {
  enum class Type : std::uint8_t {
    invalidArgument,
    length,
    range,
    conflict,
    wrongResult,
    memory,
    device,
    other
  };

  Type type = Type::other;
  int code = 0;
  char text[512] = {};

  static Failure of(Type type, std::string_view text, int code = 0) {
    Failure report{type, code};
    text.copy(report.text, sizeof(report.text) - 1);
    return report;
  }

  static Failure of(const std::exception_ptr& failure) try {
    std::rethrow_exception(failure);
  } catch (const std::invalid_argument& error) {
    return of(Type::invalidArgument, error.what());
  } catch (const std::length_error& error) {
    return of(Type::length, error.what());
  } catch (const std::out_of_range& error) {
    return of(Type::range, error.what());
  } catch (const AccessConflict& error) {
    return of(Type::conflict, error.what());
  } catch (const WrongResult& error) {
    return of(Type::wrongResult, error.what());
  } catch (const std::bad_alloc& error) {
    return of(Type::memory, error.what());
  } catch (const DeviceError& error) {
    return of(Type::device, error.what(), error.code());
  } catch (const std::exception& error) {
    return of(Type::other, error.what());
  } catch (...) {
    return of(Type::other, "an exception of unknown type");
  }

  void broadcast(const OwnComm& comm, int root) {
    checkMpi(MPI_Bcast(this, sizeof(*this), MPI_BYTE, root, comm.handle), "MPI_Bcast");
  }

  [[noreturn]] void raise(const std::string& what) const {
    switch (type) {
      case Type::invalidArgument:
        throw std::invalid_argument(what);
      case Type::length:
        throw std::length_error(what);
      case Type::range:
        throw std::out_of_range(what);
      case Type::conflict:
        throw AccessConflict(what);
      case Type::wrongResult:
        throw WrongResult(what);
      case Type::memory:
        throw OutOfMemory(what);
      case Type::device:
        throw DeviceError(what, code);
      default:
        throw MpiError(what);
    }
  }
};

/// `own` is this rank's failure, if it has one, and `wasEarlier` tells whether in the call before.
[[noreturn]] void throwFirstFailure(const OwnComm& comm, bool wasEarlier, const char* operation,
                                    const std::exception_ptr& own) {
  int mark = own ? 2 * comm.rank + (wasEarlier ? 1 : 0) : INT_MAX;
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, &mark, 1, MPI_INT, MPI_MIN, comm.handle), "MPI_Allreduce");
  const int culprit = mark / 2;
  const bool earlier = mark % 2 != 0;
  Failure report = comm.rank == culprit ? Failure::of(own) : Failure();
  report.broadcast(comm, culprit);
  if (comm.rank == culprit && !earlier) std::rethrow_exception(own);
  report.raise(message(operation, "rank ", culprit,
                       earlier ? " failed in the call before: " : " failed: ", report.text));
}

[[noreturn]] void throwMismatch(const OwnComm& comm, const Signature& signature) {
  const std::string own = describeCall(signature);
  Failure first = Failure::of(Failure::Type::invalidArgument, own);
  first.broadcast(comm, 0);
  const int offer = own == first.text ? 0 : comm.rank;
  int dissenter = 0;
  checkMpi(MPI_Allreduce(&offer, &dissenter, 1, MPI_INT, MPI_MAX, comm.handle), "MPI_Allreduce");
  Failure other = Failure::of(Failure::Type::invalidArgument, own);
  other.broadcast(comm, dissenter);
  refuse(signature.name, "the ranks' calls differ: rank 0 makes ", first.text, "; rank ", dissenter,
         " makes ", other.text);
}

}  // namespace

std::uint64_t Agreement::settle(std::exception_ptr failure, std::uint64_t flags) {
  if (std::exchange(hasThrown_, true)) std::rethrow_exception(failure);
  checkMpiRuns(operation());
  const bool earlier = comm_.unreported != nullptr;
  if (earlier) failure = std::exchange(comm_.unreported, nullptr);

  // The ranks' hashes are equal if no bit is set both in one of them and in one's complement.
  constexpr std::uint64_t kFailed = std::uint64_t{1} << 63;
  const std::uint64_t hash = hashOf(signature_);
  std::uint64_t any[] = {hash, ~hash, failure ? kFailed : flags};
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, any, 3, MPI_UINT64_T, MPI_BOR, comm_.handle),
           "MPI_Allreduce");
  if ((any[2] & kFailed) != 0) throwFirstFailure(comm_, earlier, operation(), failure);
  if ((any[0] & any[1]) != 0) throwMismatch(comm_, signature_);
  hasThrown_ = false;
  return any[2];
}

// `OutOfMemory` promises that nothing has changed, but other ranks may have written their blocks.
void throwLateFailure(OwnComm& comm, const char* operation, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc& error) {
    comm.unreported = std::make_exception_ptr(
        deviceError(ErrorCode::memoryAllocation, operation,
                    "memory ran out after the ranks had begun (", error.what(), ')'));
  } catch (...) {
    comm.unreported = failure;
  }
  std::rethrow_exception(comm.unreported);
}

}  // namespace mirrored::detail
