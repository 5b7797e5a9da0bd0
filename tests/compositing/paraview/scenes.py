"""For pvbatch. `scenes.py FOLDER` saves a picture of each scene, as a PNG file and as an array.

`scenes.py --time` prints the median time of a 1080p frame, and of its compositing on rank 0.
"""

import ctypes
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from paraview import simple as pv
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader


def show_contours(view, opacity):
    surfaces = pv.Contour(pv.Wavelet(), ContourBy=["POINTS", "RTData"], Isosurfaces=[110, 160, 220])
    shown = pv.Show(pv.ProcessIdScalars(surfaces), view, Opacity=opacity)
    pv.ColorBy(shown, ("POINTS", "ProcessId"))
    pv.GetColorTransferFunction("ProcessId").ApplyPreset("Viridis (matplotlib)")
    pv.GetColorTransferFunction("ProcessId").RescaleTransferFunction(-1, 3)


def opaque(view):
    show_contours(view, 1)


def translucent(view):
    show_contours(view, 0.4)


def volume(view):
    shown = pv.Show(pv.Wavelet(), view)
    pv.ColorBy(shown, ("POINTS", "RTData"))
    shown.SetRepresentationType("Volume")
    shown.RescaleTransferFunctionToDataRange(False, True)


def wires(view):
    sphere = pv.Sphere(ThetaResolution=24, PhiResolution=12)
    pv.Show(
        sphere, view, Representation="Wireframe", AmbientColor=[0, 0, 1], DiffuseColor=[0, 0, 1]
    )


def idle_ranks(view):
    """A cone is made on rank 0 alone."""
    pv.Show(pv.Cone(Resolution=12), view)


def idle_root(view):
    ranks = pv.ProcessIdScalars(pv.Sphere(ThetaResolution=24))
    pv.Show(pv.Threshold(ranks, Scalars="ProcessId", LowerThreshold=1, UpperThreshold=1), view)


def picked(view):
    """Picking composites the cells' numbers as colours, which must come through exactly."""
    sphere = pv.Sphere(ThetaResolution=24)
    pv.Show(sphere, view)
    pv.Render(view)
    pv.SelectSurfaceCells(Rectangle=[250, 190, 400, 300], View=view)
    pv.Show(pv.ExtractSelection(sphere, Selection=sphere.GetSelectionInput(0)), view)
    pv.Hide(sphere, view)


def view_of(scene, size):
    # Antialiasing comes after compositing, and can make much of a difference of one level.
    view = pv.CreateRenderView(ViewSize=size, OrientationAxesVisibility=0, UseFXAA=0)
    view.UseColorPaletteForBackground, view.Background = 0, [1, 1, 1]
    scene(view)
    view.CameraPosition, view.CameraViewUp = [3, 2, 4], [0, 1, 0]
    pv.ResetCamera(view)
    pv.Render(view)
    return view


def save(scene, folder):
    view = view_of(scene, [640, 480])
    view.GetActiveCamera().Zoom(1.15)
    path = folder / f"{scene.__name__}.png"
    pv.SaveScreenshot(str(path), view)
    reader = vtkPNGReader()
    reader.SetFileName(str(path))
    reader.Update()
    np.save(path.with_suffix(".npy"), vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()))
    pv.Delete(view)


def compositing_seconds():
    """ICET_COMPOSITE_TIME, from the library that ParaView calls."""
    preloaded = ctypes.CDLL(None)
    icet = preloaded if hasattr(preloaded, "icetGetDoublev") else None
    if icet is None:
        maps = Path("/proc/self/maps").read_text().split()
        icet = ctypes.CDLL(next(word for word in maps if "IceTCore" in word))
    seconds = ctypes.c_double()
    icet.icetGetDoublev(0xC7, ctypes.byref(seconds))
    return seconds.value


def measure(scene):
    view = view_of(scene, [1920, 1080])
    frames, compositing = [], []
    for _ in range(9):
        view.GetActiveCamera().Azimuth(2)
        start = time.perf_counter()
        pv.Render(view)
        frames.append(time.perf_counter() - start)
        compositing.append(compositing_seconds())
    frame, part = statistics.median(frames), statistics.median(compositing)
    print(f"| {scene.__name__} | {frame * 1e3:.1f} ms | {part * 1e3:.1f} ms, {part / frame:.1%} |")
    pv.Delete(view)


if sys.argv[1] == "--time":
    for each in (opaque, translucent, volume):
        measure(each)
else:
    for each in (opaque, translucent, volume, wires, idle_ranks, idle_root, picked):
        save(each, Path(sys.argv[1]))
