<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1,024 nodes on one switch. The figures are round numbers of the order of TCP on 10 Gb/s
     Ethernet. They are calibrated on no real machine. fat_tree.xml explains the settings. -->
<platform version="4.1">
  <config>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <prop id="smpi/os" value="0:2.5e-7:0"/>
    <prop id="smpi/ois" value="0:2.5e-7:0"/>
    <prop id="smpi/or" value="0:2.5e-7:0"/>
    <prop id="smpi/send-is-detached-thresh" value="65536"/>
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/wtime" value="0"/>
  </config>
  <cluster id="cluster" prefix="node" suffix="" radical="0-1023" speed="1Gf"
           bw="1.25GBps" lat="10us" sharing_policy="SPLITDUPLEX"
           loopback_bw="10GBps" loopback_lat="0"/>
</platform>
