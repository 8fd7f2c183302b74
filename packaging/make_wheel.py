#!/usr/bin/env python3
"""Makes a wheel of a finished build, and prints its path.

The wheel holds no Python. pip puts the tool in the environment's bin/ and its libraries in lib/dispatchprobe/, as in
any other installation. It leaves CUPTI out, since frameworks bring their own and a process can use only one.
"""

import argparse
import base64
import csv
import hashlib
import io
import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

OLDEST_GLIBC_MINOR = 28  # what tests/package/old_glibc.sh runs the release on
PART_OF_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d+|ld-linux.*")

METADATA = """Metadata-Version: 2.1
Name: dispatchprobe
Version: {version}
Summary: Says why the GPU waited, what to change and what that gains
License: Apache-2.0, with libraries under the terms in NOTICE
Classifier: Environment :: GPU :: NVIDIA CUDA
Classifier: Operating System :: POSIX :: Linux
Provides-Extra: cu12
Requires-Dist: nvidia-cuda-cupti-cu12; extra == "cu12"
Provides-Extra: cu13
Requires-Dist: nvidia-cuda-cupti>=13,<14; extra == "cu13"

Run `dispatchprobe trace -- python train.py`. The manual is in the environment's share/doc/dispatchprobe.
"""
WHEEL = "Wheel-Version: 1.0\nGenerator: dispatchprobe\nRoot-Is-Purelib: false\nTag: {tag}\n"


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def files_to_pack(prefix: Path) -> list[Path]:
    """Leaves out the C++ API too."""
    found = (path for folder in ("bin", "lib/dispatchprobe", "share") for path in (prefix / folder).rglob("*"))
    is_cupti = re.compile(r"(^|/)(libcupti\.so|licenses/cuda-cupti)")
    return sorted(path for path in found if path.is_file() and not is_cupti.search(str(path.relative_to(prefix))))


def platform_tag(programs: list[Path]) -> str:
    """Only a build that carries all its libraries but glibc may be called manylinux."""
    headers = output_of("objdump", "--private-headers", *programs)
    needed = set(re.findall(r"^\s*NEEDED\s+(\S+)", headers, re.MULTILINE))
    absent = sorted(name for name in needed - {path.name for path in programs} if not PART_OF_GLIBC.fullmatch(name))
    if absent:
        print(f"This wheel is for machines like this one only, since it needs {', '.join(absent)}.", file=sys.stderr)
        return f"linux_{platform.machine()}"
    minor = max([OLDEST_GLIBC_MINOR, *map(int, re.findall(r"\bGLIBC_2\.(\d+)", headers))])
    return f"manylinux_2_{minor}_{platform.machine()}"


def write_wheel(wheel: Path, entries: dict[str, tuple[bytes, int]], record_name: str) -> None:
    """Each entry has its content and its mode."""
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for name, (content, _) in entries.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([record_name, "", ""])
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, (content, mode) in {**entries, record_name: (record.getvalue().encode(), 0o100644)}.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, so that one build always gives the same wheel
            entry.external_attr = mode << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def make_wheel(prefix: Path, folder: Path) -> Path:
    version = output_of(prefix / "bin/dispatchprobe", "--version").split()[1]
    files = files_to_pack(prefix)
    tag = "py3-none-" + platform_tag([path for path in files if prefix / "share" not in path.parents])
    name = f"dispatchprobe-{version}"

    entries = {}
    for path in files:
        place = f"scripts/{path.name}" if path.parent == prefix / "bin" else f"data/{path.relative_to(prefix)}"
        entries[f"{name}.data/{place}"] = (path.read_bytes(), path.stat().st_mode)
    facts = {"METADATA": METADATA.format(version=version).encode(), "WHEEL": WHEEL.format(tag=tag).encode()}
    facts |= {file: (prefix / "share/doc/dispatchprobe" / file).read_bytes() for file in ("LICENSE", "NOTICE")}
    entries |= {f"{name}.dist-info/{file}": (content, 0o100644) for file, content in facts.items()}

    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-{tag}.whl"
    write_wheel(wheel, entries, f"{name}.dist-info/RECORD")
    checksum = f"{hashlib.sha256(wheel.read_bytes()).hexdigest()}  {wheel.name}\n"
    wheel.with_name(wheel.name + ".sha256").write_text(checksum)
    return wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("folder", type=Path, help="where to leave the wheel")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as prefix:
            output_of("cmake", "--install", arguments.build, "--strip", "--prefix", prefix)
            print(make_wheel(Path(prefix), arguments.folder))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"make_wheel.py: {error}\nIt needs CMake, objdump, and a folder that scripts/build has finished.")


if __name__ == "__main__":
    main()
