<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 64-core EPYCs and one Slingshot-11 NIC per node, under libfabric's cxi -->
  <cluster id="slingshot" prefix="node" suffix="" radical="0-1" core="128" speed="1Gf"
           bw="24GBps" lat="350ns">
    <prop id="cluster/grows" value="yes"/>

    <!-- From sources: eth-cscs/cscs-docs (24 GB/s, and 0.95 million messages per second for one
         pair, in containers) and libfabric's fi_cxi(7) -->
    <prop id="nic/bandwidth" value="24GBps"/>
    <prop id="mpi/send-overhead" value="0B:1us 18KiB:1.7us"/>
    <prop id="mpi/eager-limit" value="18KiB"/>
    <prop id="memory/profile" value="ofi-cxi"/>

    <!-- From a source: RRZE-HPC/kerncraft's machine file of the EPYC 7452, with 4 MiB of L3 per
         core and four NUMA nodes per package. L3 is assumed to scale linearly beyond 8 cores -->
    <prop id="node/l2-cache" value="512KiB"/>
    <prop id="node/l3-cache" value="32MiB"/>
    <prop id="node/l3-bandwidth" value="1:54.7GBps 4:165GBps 8:324GBps 16:649GBps"/>
    <prop id="node/memory-bandwidth" value="1:20.7GBps 2:25.3GBps 8:23.7GBps"/>

    <!-- Assumed, as is lat, which gives a short-message latency of 2.3 us -->
    <prop id="node/topology" value="package:2 group:4 [numa] l3:2 core:8 pu:1"/>
    <prop id="node/memory" value="256GiB"/>
    <prop id="nic/contexts" value="256"/>
    <prop id="nic/message-rate" value="100M/s"/>
    <prop id="mpi/recv-overhead" value="600ns"/>
    <prop id="shm/overhead" value="70ns"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
