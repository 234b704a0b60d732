#pragma once

#include <cstddef>
#include <memory_resource>

namespace mirrored::detail {

/// Room on the stack for the lists of a job, so that an ordinary call allocates nothing.
class Arena final : public std::pmr::monotonic_buffer_resource {
 public:
  Arena() : monotonic_buffer_resource(room_, sizeof(room_), std::pmr::new_delete_resource()) {}

 private:
  alignas(std::max_align_t) std::byte room_[4096];
};

}  // namespace mirrored::detail
