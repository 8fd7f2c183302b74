# mypy: ignore-errors
"""Scans a mail gateway's attachments for known signatures, without blocking the event loop that receives the mail."""

import asyncio

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
WORDS, SIGNATURES, SPOOLED, MESSAGES = 1 << 20, 1024, 8, 110
rng = np.random.default_rng(0)
spool = cupyx.empty_pinned((SPOOLED, WORDS), np.uint32)
spool[:] = rng.integers(0, 1 << 32, spool.shape, np.uint32)
verdict = cupyx.empty_pinned(1, np.int32)
signatures = cp.asarray(rng.integers(0, 1 << 32, SIGNATURES, np.uint32))
attachment, hits = cp.empty(WORDS, cp.uint32), cp.empty(1, cp.int32)
search = cp.ElementwiseKernel(
    "uint32 word, raw uint32 signatures, int32 count",
    "raw int32 hits",
    "int seen = 0; for (int s = 0; s < count; ++s) seen += word == signatures[s]; if (seen) atomicAdd(&hits[0], seen)",
    "search_signatures",
)
stream, scanned = cp.cuda.Stream(non_blocking=True), cp.cuda.Event(disable_timing=True)
cp.cuda.Device().synchronize()


async def is_infected(contents):
    with stream:
        attachment.set(contents, stream=stream)
        hits.fill(0)
        search(attachment, signatures, np.int32(SIGNATURES), hits)
        hits.get(stream=stream, out=verdict, blocking=False)
        scanned.record(stream)
    if fixed:
        await asyncio.to_thread(scanned.synchronize)
    while not scanned.done:  # the fault
        await asyncio.sleep(0.005)  # the fault
    return bool(verdict[0])


async def receive(inbox):
    for number in range(MESSAGES):
        await asyncio.sleep(rng.uniform(0.007, 0.02))
        inbox.put_nowait(spool[number % SPOOLED])
    inbox.put_nowait(None)


async def main():
    await is_infected(spool[0])
    inbox, quarantined = asyncio.Queue(), 0
    receiver = asyncio.create_task(receive(inbox))
    while (contents := await inbox.get()) is not None:
        with casebook.step():
            quarantined += await is_infected(contents)  # the fault
    await receiver
    print(f"{quarantined} messages quarantined")


asyncio.run(main())
casebook.report(warm_up=3)
