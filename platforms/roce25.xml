<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 16-core Xeons and one 25 Gb/s RoCE NIC per node, under Open MPI with UCX -->
  <cluster id="roce25" prefix="node" suffix="" radical="0-1" core="32" speed="1Gf"
           bw="3.064GBps" lat="561.7ns">
    <prop id="cluster/grows" value="yes"/>
    <prop id="node/topology" value="package:2 [numa] l3:1 core:16 pu:1"/>

    <!-- Measured, as are bw and lat: epsim calibrate on StackHPC's OSU results (stackhpc/hpc-tests):
         AlaSKA; latency, both bandwidths, and 1 to 32 pairs -->
    <prop id="mpi/send-overhead" value="
      16B:120.4ns 32B:122.4ns 64B:132.4ns 128B:136.6ns
      256B:177.5ns 512B:238.4ns 16KiB:1.561us"/>
    <prop id="mpi/recv-overhead" value="103.5ns"/>
    <prop id="mpi/eager-limit" value="16KiB"/>
    <prop id="mpi/crowding" value="1:1 2:1.015 4:0.9881"/>
    <prop id="mpi/crowded-overhead" value="0B:0s 16KiB:1.796us"/>
    <prop id="nic/context-bandwidth" value="
      1KiB:2.562GBps 2KiB:2.823GBps 4KiB:2.905GBps 8KiB:2.985GBps
      16KiB:3.016GBps 32KiB:3.02GBps 512KiB:3.027GBps 1MiB:3.063GBps"/>
    <prop id="nic/message-rate" value="
      1B:48.82M/s 2B:32.99M/s 4B:31.65M/s 8B:30.37M/s
      16B:28.29M/s 32B:24.73M/s 64B:19.66M/s"/>
    <prop id="nic/bandwidth" value="
      128B:1.799GBps 256B:2.28GBps 512B:2.64GBps 1KiB:2.864GBps
      2KiB:2.988GBps 8KiB:3.031GBps 16KiB:3.041GBps 64KiB:3.035GBps
      128KiB:3.062GBps"/>
    <prop id="nic/latency" value="
      1B:12.44ns 2B:2.612ns 8B:0s 16B:7.399ns
      32B:40.35ns 64B:69.88ns 128B:145.4ns 256B:563.4ns
      512B:624.9ns 2KiB:1.401us 4KiB:2.486us 8KiB:3.07us
      16KiB:2.34us 32KiB:1.418us 64KiB:1.511us 128KiB:1.775us
      256KiB:1.777us 512KiB:935.1ns 1MiB:3.698us 2MiB:3.988us
      4MiB:4.04us"/>

    <!-- From a source: the triad in RRZE-HPC/kerncraft's machine file of the Broadwell
         Xeon E5-2697 v4, with the package's two NUMA nodes summed -->
    <prop id="node/l3-bandwidth" value="1:22.9GBps 16:342GBps"/>
    <prop id="node/memory-bandwidth" value="1:9.43GBps 2:18.9GBps 4:33.9GBps 6:42.2GBps 8:47.1GBps
      10:48.7GBps"/>

    <!-- Assumed: the caches of a Broadwell Xeon -->
    <prop id="node/l2-cache" value="256KiB"/>
    <prop id="node/l3-cache" value="40MiB"/>

    <!-- Assumed -->
    <prop id="node/memory" value="128GiB"/>
    <prop id="shm/cross-package-latency" value="250ns"/>
    <prop id="nic/cross-package-latency" value="50ns"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
