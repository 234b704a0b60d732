mirrored_add_library(mirrored_mpi mpi
  agreement.cpp
  block_job.cpp
  communicator.cpp
  device_pointers.cpp
  gathering.cpp
  halo_plan.cpp
  halo_step.cpp
  messages.cpp
  own_comm.cpp
  skeletons.cpp
  subtree_exchange.cpp
)
target_link_libraries(mirrored_mpi PUBLIC mirrored::mirrored MPI::MPI_CXX)
mirrored_join_sources(mirrored_mpi)
