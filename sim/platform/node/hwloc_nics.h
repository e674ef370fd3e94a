/* Selects the devices of an lstopo file that carry MPI traffic: those of the best NicClass present.
 * If that is plain Ethernet, the node has one NIC. */
#pragma once

#include <libxml/tree.h>

/* In order of increasing preference. */
typedef enum {
    NIC_CLASS_NONE,
    NIC_CLASS_ETHERNET,
    NIC_CLASS_INACTIVE_RDMA, /* all ports are down */
    NIC_CLASS_ETHERNET_RDMA, /* RoCE, iWARP or EFA */
    NIC_CLASS_FABRIC,        /* InfiniBand, Omni-Path or Slingshot */
} NicClass;

typedef struct {
    bool has_type_bitmask; /* osdev_type is an enumeration up to format 2, then a bitmask */
    NicClass best_class;
} NicSelection;

/* Finds the best class among the OS devices below `root`. */
NicSelection hwloc_nics_select(const xmlNode *root, bool has_type_bitmask);

/* Returns the osdev_type of `device` in format 2: OpenFabrics for a selected RDMA device, network
 * for an Ethernet interface of a node without RDMA, and otherwise a type that is not a NIC. */
const char *hwloc_nics_convert_osdev_type(const NicSelection *selection, const xmlNode *device);
