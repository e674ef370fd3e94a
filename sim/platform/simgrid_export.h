/* Exports the platform to SimGrid: only what routing needs, in DTD order, with generated names and
 * numbers, and with no more hosts than the run needs. */
#pragma once

#include "sim/platform/xml/platform_graph.h"

typedef struct SimgridExporter SimgridExporter;

SimgridExporter *simgrid_exporter_new(const PlatformGraph *graph);
void simgrid_exporter_free(SimgridExporter *exporter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimgridExporter, simgrid_exporter_free)

typedef struct {
    char text[32];
} SimgridName;

/* Returns SimGrid's name for the host, router or zone `point`. Naming a host adds it to the export.
 */
SimgridName simgrid_exporter_assign_name(SimgridExporter *exporter, NetPoint point);

/* Returns the XML, which `exporter` owns. May be called only once. */
const GString *simgrid_exporter_write_xml(SimgridExporter *exporter);
