# mypy: ignore-errors
"""Embeds each box of deeds in a record office from the features of its pages, for the search catalogue."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
BOXES, LINES, MOST_PAGES, WIDTH, LAYERS, WORDS = 120, 256, 32, 1024, 6, 4096
rng = np.random.default_rng(3)


def weights(*shape):
    return jnp.asarray(rng.standard_normal(shape, dtype=np.float32) / 32, dtype=jnp.bfloat16)


params = weights(WORDS, WIDTH), weights(LAYERS, WIDTH, 2 * WIDTH), weights(LAYERS, 2 * WIDTH, WIDTH)
boxes = [rng.integers(1, WORDS, (pages, LINES), dtype=np.int32) for pages in rng.integers(20, MOST_PAGES + 1, BOXES)]


@jax.jit
def embed(params, words):
    table, widen, narrow = params

    def layer(x, matrices):
        x = x + 0.5 * x.mean(1, keepdims=True)
        return x + jax.nn.gelu(x @ matrices[0]) @ matrices[1], None

    x, _ = jax.lax.scan(layer, table[words], (widen, narrow))
    written = (words > 0)[..., None]  # word 0 is a blank
    return (x.astype(jnp.float32) * written).sum((0, 1)) / written.sum()


embed(params, np.ones((MOST_PAGES, LINES), np.int32)).block_until_ready()
catalogue = []
for words in boxes:
    with casebook.step():
        if fixed:
            words = np.pad(words, ((0, MOST_PAGES - len(words)), (0, 0)))
        catalogue.append(np.asarray(embed(params, words)))  # the fault
casebook.report(warm_up=2)
