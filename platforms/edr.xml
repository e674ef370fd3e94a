<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Two 16-core Xeons and one InfiniBand EDR NIC per node, under Intel MPI -->
  <cluster id="edr" prefix="node" suffix="" radical="0-1" core="32" speed="1Gf"
           bw="12.54GBps" lat="201ns">
    <prop id="cluster/grows" value="yes"/>
    <prop id="node/topology" value="package:2 [numa] l3:1 core:16 pu:1"/>

    <!-- Measured, as are bw and lat: epsim calibrate on StackHPC's OSU results (stackhpc/hpc-tests):
         AlaSKA; latency, bandwidth, and 1 to 32 pairs -->
    <prop id="mpi/send-overhead" value="
      0B:658.1ns 2B:660.1ns 8B:659.1ns 128B:663.1ns
      256B:675.7ns 1KiB:720.8ns 2KiB:770.5ns 4KiB:861.8ns
      8KiB:1.223us 16KiB:2.367us"/>
    <prop id="mpi/recv-overhead" value="427.3ns"/>
    <prop id="mpi/eager-limit" value="16KiB"/>
    <prop id="mpi/crowding" value="
      1:1 2:1.063 4:1.071 16:1.077
      32:1.152"/>
    <prop id="mpi/crowded-overhead" value="0B:0s 16KiB:604.2ns"/>
    <prop id="nic/context-bandwidth" value="
      32KiB:8.267GBps 64KiB:9.218GBps 128KiB:9.07GBps 256KiB:10.1GBps
      512KiB:10.76GBps 1MiB:11.05GBps 4MiB:10.44GBps"/>
    <prop id="nic/message-rate" value="
      0B:97.99M/s 4B:95.03M/s 16B:87.11M/s 32B:78.4M/s
      64B:65.33M/s"/>
    <prop id="nic/bandwidth" value="
      128B:6.272GBps 256B:6.716GBps 512B:9.921GBps 1KiB:11.07GBps
      2KiB:11.94GBps 4KiB:12.12GBps 8KiB:12.27GBps 32KiB:12.36GBps
      64KiB:12.35GBps 256KiB:12.4GBps"/>
    <prop id="nic/latency" value="
      1B:2.246ns 2B:0s 8B:718ps 16B:0s
      32B:7.597ns 64B:24.59ns 128B:67.16ns 256B:436.8ns
      512B:508.3ns 1KiB:596ns 2KiB:842.4ns 4KiB:1.343us
      8KiB:1.907us 16KiB:2.881us 32KiB:3.662us 64KiB:4.936us
      128KiB:6.615us 256KiB:42.96us 512KiB:55.71us 1MiB:80.46us
      2MiB:138.4us 4MiB:238us"/>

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
    <prop id="shm/overhead" value="100ns"/>
    <prop id="shm/cross-package-latency" value="250ns"/>
    <prop id="nic/cross-package-latency" value="50ns"/>
    <prop id="mpi/init-time" value="20ms"/>
  </cluster>
</platform>
