<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 32-core packages and four InfiniBand HDR200 NICs per node, one per NUMA node -->
  <cluster id="multi-nic" prefix="node" suffix="" radical="0-1" core="64" speed="1Gf"
           bw="94GBps" lat="680ns">
    <prop id="cluster/grows" value="yes"/>

    <!-- From a source, as is lat: Microsoft's HBv2 results (23.5 GB/s and 1.61 us) -->
    <prop id="nic/bandwidth" value="23.5GBps"/>

    <!-- From a source: RRZE-HPC/kerncraft's machine file of the 32-core EPYC 7452, with two of
         its NUMA nodes and four of its L3 caches summed -->
    <prop id="node/l2-cache" value="512KiB"/>
    <prop id="node/l3-cache" value="64MiB"/>
    <prop id="node/l3-bandwidth" value="1:54.7GBps 8:330GBps 16:649GBps"/>
    <prop id="node/memory-bandwidth" value="1:20.7GBps 2:41.4GBps 4:50.6GBps 16:47.5GBps"/>

    <!-- Assumed -->
    <prop id="node/topology" value="package:2 group:2 [numa] l3:1 core:16 pu:1"/>
    <prop id="node/memory" value="512GiB"/>
    <prop id="nic/count" value="4"/>
    <prop id="nic/numa" value="0 1 2 3"/>
    <prop id="nic/message-rate" value="120M/s"/>
    <prop id="nic/context-bandwidth" value="22GBps"/>
    <prop id="nic/cross-package-slowdown" value="1.1"/>
    <prop id="nic/connection-cache" value="4096"/>
    <prop id="mpi/send-overhead" value="0B:150ns 16KiB:950ns"/>
    <prop id="mpi/recv-overhead" value="90ns"/>
    <prop id="mpi/eager-limit" value="16KiB"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
