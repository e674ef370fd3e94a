<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Eight cores that share one L3 cache; nodes are connected by gigabit Ethernet and TCP -->
  <cluster id="laptop" prefix="node" suffix="" radical="0-1" core="8" speed="1Gf"
           bw="117MBps" lat="10us">
    <prop id="cluster/grows" value="yes"/>

    <!-- Assumed, as are bw and lat -->
    <prop id="node/topology" value="package:1 [numa] l3:1 core:8 pu:1"/>
    <prop id="node/memory" value="16GiB"/>
    <prop id="node/saturating-cores" value="3"/>
    <prop id="node/l2-cache" value="1MiB"/>
    <prop id="node/l3-cache" value="16MiB"/>
    <prop id="node/l3-bandwidth" value="1:40GBps 8:240GBps"/>
    <prop id="node/memory-bandwidth" value="1:15GBps 3:30GBps"/>
    <prop id="nic/bandwidth" value="117MBps"/>
    <prop id="nic/message-rate" value="1M/s"/>
    <prop id="mpi/send-overhead" value="3us"/>
    <prop id="mpi/recv-overhead" value="3us"/>
    <prop id="mpi/eager-limit" value="64KiB"/>
    <prop id="mpi/wiring" value="on-demand"/>
    <prop id="shm/overhead" value="70ns"/>
    <prop id="shm/latency" value="80ns"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
