add_library(mirrored_mpi
  agreement.cpp
  block_job.cpp
  communicator.cpp
  gathering.cpp
  halo_plan.cpp
  halo_step.cpp
  link.cpp
  messages.cpp
  skeletons.cpp
  subtree_exchange.cpp
)
add_library(mirrored::mpi ALIAS mirrored_mpi)
set_target_properties(mirrored_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
target_link_libraries(mirrored_mpi PUBLIC mirrored::mirrored MPI::MPI_CXX)
mirrored_warn(mirrored_mpi)
mirrored_join_sources(mirrored_mpi)
