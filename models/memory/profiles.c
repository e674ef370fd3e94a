#include "models/memory/profiles.h"

enum { UCX_RC, UCX_DC, UCX_UD, OFI_RXM, OFI_CXI, PROFILE_COUNT };
static constexpr uint64_t KIB = 1024;
static constexpr uint64_t MIB = 1024 * KIB;
static constexpr uint64_t UCX_RECEIVE_POOL_BYTES = 4095 * 8256;

const char *const memory_profile_names[PROFILE_COUNT + 1] = {
    [UCX_RC] = "ucx-rc",   [UCX_DC] = "ucx-dc",   [UCX_UD] = "ucx-ud",
    [OFI_RXM] = "ofi-rxm", [OFI_CXI] = "ofi-cxi",
};

const MemoryProfile memory_profiles[PROFILE_COUNT] = {
    [UCX_RC] = { WIRING_FULL, .context_bytes = UCX_RECEIVE_POOL_BYTES, .connection_bytes = 64 * KIB,
                 .address_bytes = 352 },
    [UCX_DC] = { WIRING_CONNECTIONLESS, .context_bytes = UCX_RECEIVE_POOL_BYTES,
                 .address_bytes = 312 },
    [UCX_UD] = { WIRING_CONNECTIONLESS, .address_bytes = 528 },
    [OFI_RXM] = { WIRING_ON_DEMAND, .connection_bytes = 2 * MIB },
    [OFI_CXI] = { WIRING_CONNECTIONLESS, .context_bytes = 36 * MIB, .address_bytes = 88 },
};
