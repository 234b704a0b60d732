// usage: plugin_host FIRST SECOND
// Has one plug-in map a vector of the other's, and prints the error.

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  void* const first = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* const second = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  if (first == nullptr || second == nullptr) return 2;
  reinterpret_cast<void (*)(void*)>(dlsym(first, "negateInto"))(dlsym(second, "makeValues"));
  return 0;
} catch (const std::invalid_argument& error) {
  std::puts(error.what());
  return 1;
}
