#include "sim/platform/node/library_profiles.h"

static const char measured[] = "mpi/library, measured";
static const char sourced[] = "mpi/library, from a source";
static const char assumed[] = "mpi/library, assumed";
static const char sourced_and_measured[] =
    "mpi/library, algorithms from a source, factors measured";
static const char sourced_and_assumed[] = "mpi/library, algorithms from a source, factors assumed";

/* clang-format off */

/* A collective on a full node costs more than its messages do between one pair of ranks. These factors
 * were fitted to Open MPI 4, and are assumed for the collectives and libraries without their own. */
#define TYPICAL_FACTORS "; barrier default shm=1; all default bytes=..2KiB shm=3.4 overhead=1.3 transfer=1.3; " \
    "all default shm=1.5 copy=0.9 overhead=1.3 transfer=1.3"

static const LibrarySetting openmpi4[] = {
    { "mpi/collectives",
      "allreduce doubling bytes=..10000; allreduce doubling items-per-rank=..1; "
      "allreduce segmented-ring; "
      "allgather,allgatherv doubling total=..50000; allgather,allgatherv bruck total=..50000; "
      "allgather,allgatherv neighbor-exchange; allgather,allgatherv ring; "
      "alltoall bruck bytes=..200 ranks=13..; alltoall linear bytes=..3000; "
      "alltoall,alltoallv pairwise; barrier dissemination; "
      "bcast binomial bytes=..2KiB; bcast binary bytes=..370728; bcast pipeline; reduce binomial"
      TYPICAL_FACTORS, sourced_and_measured },
    { "mpi/block-cost", LIBRARY_BLOCK_COST, assumed },
    { "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH, assumed },
    { "mpi/collective-jitter", LIBRARY_JITTER, measured },
    { "mpi/wiring", "auto", sourced },
    { "mpi/context-limit", "1", sourced },
    { "mpi/context-communicators", "all", assumed },
    { "mpi/lock-handoff", "1us", assumed },
    { "mpi/thread-multiple-cost", "24ns", assumed },
    { "mpi/multi-context-slowdown", "1", assumed },
    { nullptr, nullptr, nullptr },
};

static const LibrarySetting openmpi5[] = {
    { "mpi/collectives",
      "allgather,allreduce,barrier,bcast,reduce hierarchical; "
      "allreduce doubling ranks=..16 bytes=..8KiB; allreduce doubling ranks=16..32 bytes=..4KiB; "
      "allreduce doubling ranks=64..128 bytes=..256KiB; allreduce doubling items-per-rank=..1 ranks=..128; "
      "allreduce reduce-bcast ranks=128..256 bytes=..128KiB; "
      "allreduce doubling ranks=128..256 bytes=..256KiB; "
      "allreduce reduce-bcast ranks=256..512 bytes=..4KiB; "
      "allreduce reduce-bcast ranks=512..2048 bytes=..2KiB; "
      "allreduce doubling ranks=512..2048 bytes=..16KiB; allreduce doubling items-per-rank=..1; "
      "allreduce scatter-allgather; "
      "allgather doubling ranks=..32; allgather bruck ranks=..32; "
      "allgather doubling bytes=..1KiB; allgather bruck bytes=..1KiB; "
      "allgather bruck ranks=1024.. bytes=..4KiB; allgather neighbor-exchange; allgather ring; "
      "alltoall bruck ranks=16.. bytes=..512; alltoall bruck ranks=64..512 bytes=..1KiB; "
      "alltoall bruck ranks=2048.. bytes=..1KiB; alltoall pairwise ranks=64..1024 bytes=256KiB..; "
      "alltoall linear; bcast scatter-bruck ranks=1024.. bytes=512KiB..; "
      "bcast binomial ranks=..16; bcast knomial; reduce binomial"
      TYPICAL_FACTORS, sourced_and_assumed },
    { "mpi/block-cost", LIBRARY_BLOCK_COST, assumed },
    { "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH, assumed },
    { "mpi/collective-jitter", LIBRARY_JITTER, assumed },
    { "mpi/wiring", "auto", sourced },
    { "mpi/context-limit", "1", sourced },
    { "mpi/context-communicators", "all", assumed },
    { "mpi/lock-handoff", "1us", assumed },
    { "mpi/thread-multiple-cost", "24ns", assumed },
    { "mpi/multi-context-slowdown", "1", assumed },
    { nullptr, nullptr, nullptr },
};

/* MPICH's rules for the collectives that its derivatives do not replace. */
#define MPICH_RULES \
    "allreduce hierarchical; allreduce doubling bytes=..9; allreduce doubling items-per-rank=..1; " \
    "allreduce scatter-allgather; " \
    "allgather,allgatherv doubling total=..512KiB; allgather,allgatherv bruck total=..80KiB; " \
    "allgather,allgatherv ring; " \
    "bcast hierarchical bytes=..12KiB; bcast hierarchical ranks=..8; " \
    "bcast hierarchical power-of-two=1 bytes=..512KiB; bcast binomial bytes=..12KiB; " \
    "bcast binomial ranks=..8; bcast scatter-doubling bytes=..512KiB; bcast scatter-ring"

static const LibrarySetting mpich[] = {
    { "mpi/collectives", MPICH_RULES TYPICAL_FACTORS, sourced_and_assumed },
    { "mpi/block-cost", LIBRARY_BLOCK_COST, assumed },
    { "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH, assumed },
    { "mpi/collective-jitter", LIBRARY_JITTER, assumed },
    { "mpi/wiring", "auto", assumed },
    { "mpi/context-limit", "64", sourced },
    { "mpi/context-communicators", "blocking-intra", sourced },
    { "mpi/lock-handoff", "1us", measured },
    { "mpi/thread-multiple-cost", "24ns", measured },
    { "mpi/multi-context-slowdown", "1.09", measured },
    { nullptr, nullptr, nullptr },
};

static const LibrarySetting cray_mpich[] = {
    { "mpi/collectives",
      "allgather,allgatherv hierarchical bytes=..8KiB shm=2.6 copy=0.8 overhead=1.6 transfer=1.3 block=1.5; "
      "allgather,allgatherv ring bytes=8KiB.. shm=4 copy=4 overhead=1.6 transfer=1.3; "
      "alltoall bruck bytes=..128 shm=2.5 copy=1.3 overhead=1.6 transfer=1.5 block=4; "
      "alltoall scattered shm=2 overhead=1.6 transfer=2.8; "
      "allreduce hierarchical shm=1.2 copy=5 overhead=1.9 transfer=1.3; allreduce doubling bytes=..2KiB; "
      "barrier dissemination; bcast hierarchical; bcast knomial; " MPICH_RULES TYPICAL_FACTORS, measured },
    { "mpi/block-cost", LIBRARY_BLOCK_COST, measured },
    { "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH, measured },
    { "mpi/collective-jitter", LIBRARY_JITTER, measured },
    { "mpi/wiring", "connectionless", assumed },
    { "mpi/context-limit", "1", assumed },
    { "mpi/context-communicators", "blocking-intra", assumed },
    { "mpi/lock-handoff", "1us", assumed },
    { "mpi/thread-multiple-cost", "24ns", assumed },
    { "mpi/multi-context-slowdown", "1.09", assumed },
    { nullptr, nullptr, nullptr },
};

static const LibrarySetting intel_mpi[] = {
    { "mpi/collectives",
      "allgather,allgatherv hierarchical bytes=..8KiB shm=1.3 copy=0.65 overhead=1.6 transfer=1.3 block=0.9; "
      "allgather,allgatherv hierarchical bytes=..64KiB shm=2 copy=0.45 overhead=1.6 transfer=1.2 block=0.4; "
      "alltoall bruck bytes=..256 ranks=8.. shm=3 copy=1.2 overhead=1.6 transfer=1.3; "
      "alltoall scattered bytes=..8KiB shm=2 overhead=1.6 transfer=1.6; "
      "alltoall default shm=2 overhead=1.6 transfer=1.2; barrier dissemination; "
      "allreduce hierarchical; allreduce doubling bytes=..2KiB; bcast hierarchical; "
      MPICH_RULES TYPICAL_FACTORS, measured },
    { "mpi/block-cost", LIBRARY_BLOCK_COST, measured },
    { "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH, measured },
    { "mpi/collective-jitter", LIBRARY_JITTER, measured },
    { "mpi/wiring", "auto", assumed },
    { "mpi/context-limit", "64", assumed },
    { "mpi/context-communicators", "blocking-intra", assumed },
    { "mpi/lock-handoff", "365ns", measured },
    { "mpi/thread-multiple-cost", "24ns", assumed },
    { "mpi/multi-context-slowdown", "1.29", measured },
    { nullptr, nullptr, nullptr },
};
/* clang-format on */

const char *const library_names[] = { "openmpi4",   "openmpi5",  "mpich",
                                      "cray-mpich", "intel-mpi", nullptr };
const LibrarySetting *const library_profiles[] = { openmpi4, openmpi5, mpich, cray_mpich,
                                                   intel_mpi };
