epsim_add_layer(net USES runtime SOURCES
  context.c
  internode_transfer.c
  net_node.c
  order.c
  transport.c
  wireup/peer_set.c
  wireup/process_set.c
  wireup/wireup.c
)
