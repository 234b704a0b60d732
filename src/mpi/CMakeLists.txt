mirrored_add_library(mirrored_mpi mpi
  agreement.cpp
  communicator.cpp
  device_pointers.cpp
  gathering.cpp
  halo_exchange.cpp
  halo_step.cpp
  loan.cpp
  messages.cpp
  mpi_team.cpp
  own_comm.cpp
  parcel.cpp
  rank_job.cpp
  rank_lender.cpp
  rank_subtrees.cpp
  subtree_collective.cpp
)
target_link_libraries(mirrored_mpi PUBLIC mirrored::mirrored MPI::MPI_CXX)
mirrored_join_sources(mirrored_mpi)
