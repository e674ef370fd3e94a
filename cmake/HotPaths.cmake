# A message passes through dozens of small functions in these files. GCC's default limit leaves most
# of them out of line, and raising it everywhere would inline them into every MPI entry point.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(hot_sources
    api/mpi/core/args.c
    api/mpi/core/args_data.c
    api/mpi/core/call_mode.c
    api/mpi/pt2pt/completion.c
    api/mpi/pt2pt/probe.c
    api/mpi/pt2pt/send_receive.c
    engine/actor.c
    engine/engine.c
    mpi/coll/executor.c
    mpi/core/call.c
    mpi/core/endpoint.c
    mpi/core/progress.c
    mpi/core/request.c
    mpi/pt2pt/message.c
    mpi/pt2pt/p2p.c
    net/internode_transfer.c
    net/order.c
    net/transport.c
    runtime/thread.c
    threads/mutex.c
  )
  list(TRANSFORM hot_sources PREPEND ${PROJECT_SOURCE_DIR}/sim/)
  set_property(SOURCE ${hot_sources} TARGET_DIRECTORY api engine mpi_core net runtime threads
    APPEND PROPERTY COMPILE_OPTIONS --param=max-inline-insns-auto=120
  )
endif()
