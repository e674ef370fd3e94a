/* Translates the <config> of a platform that was written for SMPI. */
#pragma once

#include "sim/platform/node/node_type.h"

typedef struct {
    bool skips_computation; /* smpi/simulate-computation is off */
    double host_flops;      /* smpi/host-speed: of the machine that runs the program; 0 if unset */
    char *ignored_names;    /* the model settings without an equivalent; owned, nullptr if none */
} SmpiConfig;

/* Reads the <config> elements under `root` into the zeroed `config`, and stores the settings that
 * have an equivalent property in `settings`, which is indexed like property_table. */
bool smpi_config_read(const xmlNode *root, SmpiConfig *config, PropertySetting *settings,
                      GError **error);
