<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1,024 nodes under 32 leaf and 32 spine switches, with full bisection bandwidth. The figures are
     round numbers of the order of 100 Gb/s InfiniBand. They are calibrated on no real machine. -->
<platform version="4.1">
  <config>
    <!-- None of SimGrid's corrections for TCP. smpi.py also names the network model. -->
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <!-- What a short message costs its sender and its receiver, in seconds. -->
    <prop id="smpi/os" value="0:2.5e-7:0"/>
    <prop id="smpi/ois" value="0:2.5e-7:0"/>
    <prop id="smpi/or" value="0:2.5e-7:0"/>
    <!-- A shorter message leaves its sender free at once. -->
    <prop id="smpi/send-is-detached-thresh" value="16384"/>
    <!-- Nothing is timed on the real processor, so every run gives the same figures. -->
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/wtime" value="0"/>
  </config>
  <cluster id="cluster" prefix="node" suffix="" radical="0-1023" speed="1Gf"
           bw="12.5GBps" lat="0.5us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="0"
           topology="FAT_TREE" topo_parameters="2;32,32;1,32;1,1"/>
</platform>
