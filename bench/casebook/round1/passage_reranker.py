# mypy: ignore-errors
"""Reranks the passages that a search found for each query. Most queries fill the page, and a few do not."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
PAGE, LENGTH, WIDTH = 128, 256, 1024
rng = np.random.default_rng(0)
embeddings = jax.device_put(rng.random((8192, WIDTH), dtype=np.float32).astype(jnp.bfloat16))
weights = jax.device_put((rng.random((WIDTH, WIDTH), dtype=np.float32) / WIDTH).astype(jnp.bfloat16))
corpus = rng.integers(8192, size=(4096, LENGTH), dtype=np.int32)


@jax.jit
def relevance(embeddings, weights, tokens):
    x = embeddings[tokens]
    for _ in range(6):
        x = jnp.tanh(x @ weights)
    return x.sum(axis=2).max(axis=1)


best = []
for query in range(160):
    found = PAGE if query % 45 != 30 else int(rng.integers(20, PAGE))
    passages = corpus[rng.integers(len(corpus), size=found)]
    with casebook.step():
        if fixed:
            passages = np.pad(passages, ((0, PAGE - found), (0, 0)))
        scores = relevance(embeddings, weights, passages)  # the fault
        best.append(np.asarray(scores)[:found].argmax())
casebook.report(warm_up=3)
