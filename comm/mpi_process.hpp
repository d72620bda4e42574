// The start and end of MPI, for a program that owns its process.
#pragma once

#include "comm/world.hpp"

namespace rankwise {

/// The communicator of all ranks. If no launcher started this process it is `MPI_COMM_NULL`: one rank needs
/// no MPI, which costs half a second.
MPI_Comm start_mpi();

/// All ranks leave together. Closes `world`, under whose timeout they do so.
void finish_mpi(World& world);

/// Ends the whole job from this rank alone.
[[noreturn]] void abort_job(const World& world, ExitStatus status);

}  // namespace rankwise
