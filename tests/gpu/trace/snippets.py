"""Runs every Python snippet of the guides, each in a fresh namespace. Usage: snippets.py DISPATCHPROBE"""

import importlib
import re
import subprocess
import sys
import tempfile
import traceback
from typing import Any

# What a snippet takes for granted, by the framework that it names. One that names none is PyTorch's.
PRELUDES = {
    "jax": """
state = jax.numpy.ones(64)
update = jax.numpy.tanh
""",
    "cupy": """
values, count = cupy.ones(1024, dtype="float32"), 4
""",
    "torch": """
count = 4
layers = [torch.nn.Linear(32, 32).cuda() for _ in range(count)]
model = embed = torch.nn.Sequential(*layers)
batches = [torch.randn(8, 32, device="cuda") for _ in range(count)]
batch = tokens = next_tokens = gradients = batches[0].clone()
choice, output = torch.arange(8, device="cuda") % count, torch.zeros_like(tokens)
""",
}


def runs(snippet: str) -> bool:
    framework = next((name for name in PRELUDES if f"{name}." in snippet), "torch")
    names: dict[str, Any] = {framework: importlib.import_module(framework)}
    try:
        exec(PRELUDES[framework] + snippet, names)  # noqa: S102 - the guides' snippets are what is tested
    except Exception:  # noqa: BLE001 - any error fails this snippet, and the rest still run
        print(snippet, traceback.format_exc(), sep="\n")
        return False
    return True


def main(tool: str) -> bool:
    guides = subprocess.check_output([tool, "explain", "--all", "--format", "markdown"], text=True)
    snippets = re.findall(r"^```python\n(.*?)^```", guides, re.MULTILINE | re.DOTALL)
    torch: Any = importlib.import_module("torch")
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("gloo", f"file://{folder}/rendezvous", rank=0, world_size=1)
        passed = sum(map(runs, snippets))
        torch.cuda.synchronize()
    print(f"{passed} of {len(snippets)} snippets ran")
    return 0 < passed == len(snippets)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
