/* Ports, which match a connecting leader with an accepting leader, and the service names under
 * which ports are published. */
#pragma once

#include "sim/mpi/comm/intercomm_setup.h"

/* Opens a port and returns its name, which `shared` owns. */
const char *port_open(MpiShared *shared);

/* Closes the port `name`; calls blocked on the port fail. Returns false if the port is not open. */
bool port_close(Call *call, const char *name);

/* Blocks until a leader with the opposite value of `accepting` uses the port `name`. Returns a new
 * reference to the negotiated setup, or fails `call` and returns nullptr. */
IntercommSetup *port_connect_leaders(Call *call, const char *name, Comm *local_comm,
                                     bool accepting);

/* Each function charges mpi/lookup-time. service_publish() and service_unpublish() return true if
 * they changed the service table. */
bool service_publish(Call *call, const char *service_name, const char *port_name);
bool service_unpublish(Call *call, const char *service_name, const char *port_name);
const char *service_lookup(Call *call, const char *service_name);
