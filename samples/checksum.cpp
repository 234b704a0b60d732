// Prints a file's Adler-32. Then it changes a few bytes in memory, and only those are uploaded.

#include "checksum.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "command_line.hpp"

namespace {

using Bytes = mirrored::MirroredVector<std::uint8_t>;

[[noreturn]] void throwUnreadable(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot read " + path);
}

// Reads in chunks, because a pipe has no size.
Bytes readFile(const std::string& path) {
  constexpr std::size_t kChunk = std::size_t{1} << 20;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!file) throwUnreadable(path);
  Bytes bytes;
  if (std::filesystem::is_regular_file(path))
    bytes.reserve(std::filesystem::file_size(path) + kChunk);
  for (std::size_t got = kChunk; got == kChunk;) {
    const std::size_t size = bytes.size();
    bytes.resize(size + kChunk, mirrored::uninitialized);
    got = std::fread(bytes.slice(size, kChunk).hostWrite().data(), 1, kChunk, file.get());
    if (std::ferror(file.get()) != 0) throwUnreadable(path);
    bytes.resize(size + got);
  }
  return bytes;
}

std::size_t takeUploadedBytes() {
  const std::size_t bytes = mirrored::Context::global().stats().toDevice.bytes;
  mirrored::Context::global().resetStats();
  return bytes;
}

void checksum(const samples::Arguments& arguments) {
  if (arguments.empty()) throw std::invalid_argument("name a file: checksum FILE");
  Bytes bytes = readFile(arguments.front());
  std::printf("%08x\n", samples::adler32(bytes));
  std::printf("uploaded %zu of %zu bytes\n", takeUploadedBytes(), bytes.size());

  const std::size_t changes = std::min<std::size_t>(bytes.size(), 3);
  for (std::size_t k = 0; k < changes; ++k) bytes[k * (bytes.size() / changes)] ^= 0xFFU;
  std::printf("after inverting %zu bytes in memory: %08x\n", changes, samples::adler32(bytes));
  std::printf("uploaded %zu of %zu bytes\n", takeUploadedBytes(), bytes.size());
}

}  // namespace

int main(int argc, char** argv) { return samples::run(argc, argv, "checksum FILE", 1, checksum); }
