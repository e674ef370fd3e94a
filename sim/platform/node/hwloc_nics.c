#include "sim/platform/node/hwloc_nics.h"

#include <string.h>

#include "sim/platform/xml/xml.h"

static constexpr int OSDEV_NETWORK = 2;
static constexpr int OSDEV_RDMA = 3;
static constexpr int OSDEV_NETWORK_BIT = 16;
static constexpr int OSDEV_RDMA_BIT = 32;

static const char ethernet_pci_class[] = "0200";
static const char slingshot_pci_id[] = "[17db:0501]";
static const char active_port_state[] = "4";

/* Returns true if `device` states its ports, as Port1State and so on, and none is active. */
static bool are_all_ports_down(const xmlNode *device)
{
    bool has_port = false;
    for (const xmlNode *info = xml_get_first_child(device); info;
         info = xml_get_next_sibling(info)) {
        const char *name = xml_get_attribute(info, "name", "");
        if (!g_str_has_prefix(name, "Port") || !g_str_has_suffix(name, "State"))
            continue;
        if (g_str_equal(xml_get_attribute(info, "value", ""), active_port_state))
            return false;
        has_port = true;
    }
    return has_port;
}

static NicClass classify_device(const xmlNode *device, bool has_type_bitmask)
{
    const guint64 type =
        g_ascii_strtoull(xml_get_attribute(device, "osdev_type", "0"), nullptr, 10);
    const char *pci_type = xml_get_attribute(device->parent, "pci_type", "");
    if (strstr(pci_type, slingshot_pci_id) ||
        g_str_has_prefix(xml_get_attribute(device, "name", ""), "hsn"))
        return NIC_CLASS_FABRIC;
    if (!(has_type_bitmask ? type & OSDEV_RDMA_BIT : type == OSDEV_RDMA))
        return (has_type_bitmask ? type & OSDEV_NETWORK_BIT : type == OSDEV_NETWORK)
                   ? NIC_CLASS_ETHERNET
                   : NIC_CLASS_NONE;
    if (are_all_ports_down(device))
        return NIC_CLASS_INACTIVE_RDMA;
    return g_str_has_prefix(pci_type, ethernet_pci_class) ? NIC_CLASS_ETHERNET_RDMA
                                                          : NIC_CLASS_FABRIC;
}

NicSelection hwloc_nics_select(const xmlNode *root, bool has_type_bitmask)
{
    NicSelection selection = { has_type_bitmask, NIC_CLASS_NONE };
    for (const xmlNode *child = xml_get_first_child(root); child;
         child = xml_get_next_sibling(child)) {
        const NicClass child_class = g_str_equal(xml_get_attribute(child, "type", ""), "OSDev")
                                         ? classify_device(child, has_type_bitmask)
                                         : hwloc_nics_select(child, has_type_bitmask).best_class;
        selection.best_class = MAX(selection.best_class, child_class);
    }
    return selection;
}

const char *hwloc_nics_convert_osdev_type(const NicSelection *selection, const xmlNode *device)
{
    const NicClass device_class = classify_device(device, selection->has_type_bitmask);
    if (device_class == NIC_CLASS_NONE || device_class != selection->best_class)
        return "0";
    return device_class == NIC_CLASS_ETHERNET ? "2" : "3";
}
