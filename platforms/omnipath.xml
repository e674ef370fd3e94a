<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 18-core Xeons and one Omni-Path NIC with 160 contexts per node -->
  <cluster id="omnipath" prefix="node" suffix="" radical="0-1" core="36" speed="1Gf"
           bw="12.4GBps" lat="300ns">
    <prop id="cluster/grows" value="yes"/>

    <!-- From sources: H. Pritchard's 2016 run (12.4 GB/s, and 3.2 million messages per second
         for one pair) and open-mpi/ompi PR 1578 (contexts) -->
    <prop id="nic/bandwidth" value="12.4GBps"/>
    <prop id="mpi/send-overhead" value="0B:280ns 16KiB:1.5us"/>
    <prop id="nic/contexts" value="160"/>

    <!-- From a source: the triad in RRZE-HPC/kerncraft's machine file of the Broadwell
         Xeon E5-2697 v4, with the package's two NUMA nodes summed -->
    <prop id="node/l3-bandwidth" value="1:22.9GBps 18:383GBps"/>
    <prop id="node/memory-bandwidth" value="1:9.43GBps 2:18.9GBps 4:33.9GBps 6:42.2GBps 8:47.1GBps
      10:48.7GBps"/>

    <!-- Assumed: the caches of a Broadwell Xeon -->
    <prop id="node/l2-cache" value="256KiB"/>
    <prop id="node/l3-cache" value="45MiB"/>

    <!-- Assumed, as are lat and the overhead of longer messages -->
    <prop id="node/topology" value="package:2 [numa] l3:1 core:18 pu:1"/>
    <prop id="node/memory" value="128GiB"/>
    <prop id="nic/message-rate" value="100M/s"/>
    <prop id="mpi/recv-overhead" value="180ns"/>
    <prop id="mpi/eager-limit" value="16KiB"/>
    <prop id="mpi/wiring" value="connectionless"/>
    <prop id="shm/cross-package-latency" value="250ns"/>
    <prop id="nic/cross-package-latency" value="50ns"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
