# mypy: ignore-errors
"""Maps the minerals in each cube from a lunar orbiter's imaging spectrometer."""

import functools

import casebook
import torch
from torch.nn import functional

fixed = casebook.begin()
BANDS, SIDE, MINERALS, CUBES = 48, 320, 24, 64
torch.manual_seed(0)
downlinked = (torch.rand(4, BANDS, SIDE, SIDE) + 1).pin_memory()
dark = 0.1 * torch.rand(BANDS, 1, SIDE, device="cuda")
sunlight = 2 + torch.rand(BANDS, 1, 1, device="cuda")
laboratory_spectra = functional.normalize(torch.randn(MINERALS, BANDS, device="cuda"), dim=1)


def stage(function):
    """Lets a stage be called with a cube on any device, and returns its result to that device."""

    @functools.wraps(function)
    def on_gpu(cube):
        return function(cube.cuda()).to(cube.device)  # the fault

    return on_gpu


@stage
def to_reflectance(counts):
    return (counts - dark) / sunlight


@stage
def destripe(cube):
    columns = cube.mean(dim=1, keepdim=True)
    return cube * (columns.mean(dim=2, keepdim=True) / columns)


@stage
def absorption_depths(cube):
    position = torch.linspace(0, 1, BANDS, device=cube.device)[:, None, None]
    return 1 - cube / torch.lerp(cube[:1], cube[-1:], position)


@stage
def closest_mineral(depths):
    return (laboratory_spectra @ depths.flatten(1)).argmax(dim=0).to(torch.uint8)


pyroxene = 0
for number in range(CUBES):
    with casebook.step():
        cube = downlinked[number % len(downlinked)]
        if fixed:
            cube = cube.cuda()
        minerals = closest_mineral(absorption_depths(destripe(to_reflectance(cube)))).cpu()  # the fault
    pyroxene += (minerals.numpy() == 0).sum()
print(f"{pyroxene} pixels of pyroxene")
casebook.report(warm_up=4)
