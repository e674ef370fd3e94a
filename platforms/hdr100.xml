<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 28-core Xeons and one InfiniBand HDR100 NIC per node, under Open MPI with UCX -->
  <cluster id="hdr100" prefix="node" suffix="" radical="0-1" core="56" speed="1Gf"
           bw="12.35GBps" lat="379.4ns">
    <prop id="cluster/grows" value="yes"/>
    <prop id="node/topology" value="package:2 [numa] l3:1 core:28 pu:1"/>

    <!-- Measured, as are bw and lat: epsim calibrate on StackHPC's OSU results (stackhpc/hpc-tests):
         CSD3; latency, both bandwidths, and 1, 4, 8, 16, 32 and 56 pairs. One context nearly
         saturates the NIC, so nic/context-bandwidth is omitted -->
    <prop id="mpi/send-overhead" value="
      1B:114.6ns 16B:112.2ns 32B:111.4ns 64B:121.6ns
      128B:123.2ns 256B:136.8ns 512B:147.6ns 1KiB:182.8ns
      2KiB:261.6ns 4KiB:400.9ns 8KiB:717.1ns 16KiB:1.387us"/>
    <prop id="mpi/recv-overhead" value="88.41ns"/>
    <prop id="mpi/eager-limit" value="16KiB"/>
    <prop id="mpi/crowding" value="1:1 2:1.062 4:1.062 8:1.111 16:1.161"/>
    <prop id="mpi/crowded-overhead" value="0B:0s 16KiB:379.8ns"/>
    <prop id="nic/message-rate" value="16B:122M/s 32B:78.85M/s 64B:79.09M/s"/>
    <prop id="nic/bandwidth" value="
      128B:6.686GBps 256B:8.741GBps 512B:10.27GBps 1KiB:11.81GBps
      2KiB:12.16GBps 8KiB:12.25GBps 16KiB:12.2GBps 64KiB:12.31GBps
      512KiB:12.3GBps 1MiB:12.34GBps"/>
    <prop id="nic/crowding" value="16:1 32:1.552 56:1.871"/>
    <prop id="nic/latency" value="
      1B:0s 16B:2.429ns 32B:48.74ns 64B:98.63ns
      128B:130.5ns 256B:336.8ns 512B:375.4ns 1KiB:483.4ns
      2KiB:927.9ns 4KiB:1.435us 8KiB:2.002us 16KiB:2.269us
      32KiB:2.709us 64KiB:3.361us 128KiB:4.174us 256KiB:3.531us
      512KiB:3.506us 1MiB:3.992us 2MiB:3.876us 4MiB:4.01us"/>

    <!-- From a source: TACC's Frontera user guide, for the 28-core Xeon Platinum 8280 -->
    <prop id="node/l2-cache" value="1MiB"/>
    <prop id="node/l3-cache" value="38.5MiB"/>

    <!-- From a source: the triad in RRZE-HPC/kerncraft's machine file of the Xeon Gold 6148,
         which also has six memory channels. L3 is assumed to scale linearly beyond 10 cores -->
    <prop id="node/l3-bandwidth" value="1:23GBps 10:213GBps 28:597GBps"/>
    <prop id="node/memory-bandwidth" value="1:13GBps 2:24.8GBps 4:46.6GBps 6:62.3GBps 8:70.8GBps
      10:76.4GBps 14:82.2GBps 20:80.5GBps"/>

    <!-- Assumed -->
    <prop id="node/memory" value="192GiB"/>
    <prop id="shm/cross-package-latency" value="250ns"/>
    <prop id="nic/cross-package-latency" value="50ns"/>
    <prop id="mpi/init-time" value="20ms"/>
    <prop id="memory/connection" value="64KiB"/>
  </cluster>
</platform>
