# shellcheck shell=bash disable=SC2034
# What ./pvbatch needs.
paraview_packages=(paraview python3-paraview xvfb xauth libgl1-mesa-dri)
