<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1,024 nodes in racks of 8, whose traffic to other racks shares 2 links of 200 Gb/s.
     It tests the selection rules on a network that they were not fitted to, so fit none to it.
     It is calibrated on no real machine. fat_tree.xml explains the settings. -->
<platform version="4.1">
  <config>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <prop id="smpi/os" value="0:1e-7:0"/>
    <prop id="smpi/ois" value="0:1e-7:0"/>
    <prop id="smpi/or" value="0:1e-7:0"/>
    <prop id="smpi/send-is-detached-thresh" value="8192"/>
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/wtime" value="0"/>
  </config>
  <cluster id="cluster" prefix="node" suffix="" radical="0-1023" speed="1Gf"
           bw="25GBps" lat="1.5us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="0"
           topology="FAT_TREE" topo_parameters="2;8,128;1,2;1,1"/>
</platform>
