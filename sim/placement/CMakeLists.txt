epsim_add_layer(placement USES platform SOURCES
  allocation.c
  binding.c
  hostfile.c
  hostlist.c
  machine.c
)
