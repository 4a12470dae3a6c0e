"""Times VTK's locator and RK4 tracer on the tetrahedra of `octant bench cells`, on the CPU. Needs vtk.

Usage: cells.py [LINES]
"""

import sys
import time

import numpy as np
import vtk
from numpy.typing import NDArray
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

SIZE = np.array([160, 80, 67])
STEPS = 4096


def points(positions: NDArray[np.float64]) -> vtk.vtkPoints:
    made = vtk.vtkPoints()
    made.SetData(numpy_to_vtk(positions, deep=True))
    return made


def mesh() -> vtk.vtkUnstructuredGrid:
    at = np.indices(SIZE[::-1] + 1).reshape(3, -1).T[:, ::-1]
    numbers = np.arange(len(at))
    is_inner = ((at > 0) & (at < SIZE)).all(axis=1, keepdims=True)
    positions = at + 0.2 * is_inner * np.sin(np.outer(numbers, [1.1, 2.3, 3.7]))
    x, y, z = 1, SIZE[0] + 1, (SIZE[0] + 1) * (SIZE[1] + 1)
    of_cube = [[0, a, a + b, x + y + z] for a, b in ((x, y), (x, z), (y, x), (y, z), (z, x), (z, y))]
    cells = vtk.vtkCellArray()
    cells.SetData(4, numpy_to_vtkIdTypeArray((numbers[(at < SIZE).all(axis=1), None, None] + of_cube).ravel(), deep=True))
    angles = (np.pi * np.array([4, 2, 1]) * positions / SIZE).T
    sin, cos = np.sin(angles), np.cos(angles)
    flow = np.c_[sin[0] * cos[1], 0.6 * sin[1] * cos[2] - cos[0] * sin[1], -0.45 * cos[1] * sin[2]]
    grid = vtk.vtkUnstructuredGrid()
    grid.SetPoints(points(positions))
    grid.SetCells(vtk.VTK_TETRA, cells)
    velocity = numpy_to_vtk(flow, deep=True)
    velocity.SetName("velocity")
    grid.GetPointData().SetVectors(velocity)
    return grid


def main(lines: str = "256") -> None:
    grid, seeds, locator = mesh(), vtk.vtkPolyData(), vtk.vtkStaticCellLocator()
    locator.SetDataSet(grid)
    began = time.process_time()
    locator.BuildLocator()
    print(f"VTK {vtk.__version__}: the locator takes {time.process_time() - began:.2f} s of CPU time")
    grid.SetCellLocator(locator)
    stride = [0.819172513396, 0.671043606703, 0.549700477901]
    seeds.SetPoints(points(SIZE * ((0.5 + np.outer(np.arange(int(lines)), stride)) % 1)))
    tracer = vtk.vtkStreamTracer(input_data=grid, source_data=seeds, compute_vorticity=False)
    tracer.SetIntegratorTypeToRungeKutta4()
    tracer.SetCellLocatorToStaticCellLocator()
    # It has no steps in time; this is the length of Octant's at the mean speed.
    tracer.SetIntegrationStepUnit(tracer.LENGTH_UNIT)
    tracer.SetInitialIntegrationStep(0.18)
    tracer.SetMaximumPropagation(1e9)
    tracer.SetMaximumNumberOfSteps(STEPS)
    tracer.Update()
    tracer.Modified()
    began = time.process_time()
    tracer.Update()
    seconds, steps = time.process_time() - began, tracer.GetOutput().GetNumberOfPoints() - int(lines)
    print(f"{steps} steps in {seconds:.2f} s of CPU time: {steps / seconds / 1e6:.2f} M steps/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
