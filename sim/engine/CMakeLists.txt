epsim_add_layer(engine USES models PkgConfig::SIMGRID SOURCES
  actor.c
  coroutine.c
  engine.c
  event_queue.c
  fabric.c
  flow.c
  stack.c
)
