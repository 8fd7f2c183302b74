# mypy: ignore-errors
"""Screens rigid ligands against a protein's pocket, by the Lennard-Jones energy of many poses of each."""

import casebook
import cupy as cp
import numpy as np

SOURCE = r"""
extern "C" __global__ void score(const float4* poses, int pose_count, const float4* ligand, int ligand_atoms,
                                 const float4* pocket, int pocket_atoms, float* energies) {
  for (int p = blockIdx.x * blockDim.x + threadIdx.x; p < pose_count; p += gridDim.x * blockDim.x) {
    const float4 pose = poses[p];
    const float c = __cosf(pose.w), s = __sinf(pose.w);
    float energy = 0;
    for (int i = 0; i < ligand_atoms; ++i) {
      const float4 atom = ligand[i];
      const float x = c * atom.x - s * atom.y + pose.x, y = s * atom.x + c * atom.y + pose.y, z = atom.z + pose.z;
      for (int j = 0; j < pocket_atoms; ++j) {
        const float4 other = pocket[j];
        const float dx = x - other.x, dy = y - other.y, dz = z - other.z, contact = atom.w + other.w;
        const float near2 = __fdividef(contact * contact, dx * dx + dy * dy + dz * dz + 0.5f);
        const float near6 = near2 * near2 * near2;
        energy += near6 * (near6 - 2);
      }
    }
    energies[p] = energy;
  }
}
"""
POSES, LIGAND_ATOMS, POCKET_ATOMS, LIGANDS, THREADS = 1 << 18, 24, 400, 120, 64
rng = np.random.default_rng(0)


def atoms(count, nearest, farthest):
    """Rows of x, y, z and radius, in angstroms."""
    direction = rng.standard_normal((count, 3))
    position = direction / np.linalg.norm(direction, axis=1, keepdims=True) * rng.uniform(nearest, farthest, (count, 1))
    return np.column_stack([position, rng.uniform(1.4, 1.9, count)]).astype(np.float32)


fixed = casebook.begin()
score = cp.RawKernel(SOURCE, "score")
pocket = cp.asarray(atoms(POCKET_ATOMS, 9, 15))
poses = cp.asarray(rng.uniform(-np.pi, np.pi, (POSES, 4)).astype(np.float32))
library = cp.asarray(np.stack([atoms(LIGAND_ATOMS, 0, 4) for _ in range(LIGANDS)]))
energies = cp.empty(POSES, cp.float32)
blocks = POSES // THREADS if fixed else cp.cuda.Device().attributes["MultiProcessorCount"]  # the fault

best = []
for ligand in library:
    with casebook.step():
        arguments = (poses, np.int32(POSES), ligand, np.int32(LIGAND_ATOMS), pocket, np.int32(POCKET_ATOMS), energies)
        score((blocks,), (THREADS,), arguments)  # the fault
        best.append(float(energies.min()))
print(f"ligand {np.argmin(best)} binds best")
casebook.report(warm_up=3)
