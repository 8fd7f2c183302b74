# mypy: ignore-errors
"""Ranks the ways to fill the gaps in each broken cuneiform tablet, by how likely a model of signs finds them."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
TABLETS, READINGS, LONGEST, SIGNS, WIDTH, DEPTH = 24, 256, 320, 1024, 1024, 12
rng = np.random.default_rng(15)


def weights(*shape):
    return jax.device_put((0.02 * rng.standard_normal(shape, dtype=np.float32)).astype(np.float16))


embedding, layers = weights(SIGNS, WIDTH), weights(DEPTH, WIDTH, WIDTH)


@jax.jit
def likeliest(embedding, layers, readings, length):
    def mix(state, layer):
        earlier = jnp.pad(state[:, :-1], ((0, 0), (1, 0), (0, 0)))
        return state + jnp.tanh((state + earlier) @ layer), None

    state, _ = jax.lax.scan(mix, embedding[readings[:, :-1]], layers)
    odds = jax.nn.log_softmax((state @ embedding.T).astype(jnp.float32))
    of_next = jnp.take_along_axis(odds, readings[:, 1:, None], axis=2)[..., 0]
    on_tablet = jnp.arange(1, readings.shape[1]) < length
    return jnp.where(on_tablet, of_next, 0).sum(axis=1).argmax()


def candidate_readings(length):
    readings = np.tile(rng.integers(SIGNS, size=length, dtype=np.int32), (READINGS, 1))
    readings[:, rng.choice(length, 6, replace=False)] = rng.integers(SIGNS, size=(READINGS, 6))
    return readings


tablets = [candidate_readings(int(length)) for length in rng.integers(120, LONGEST, size=TABLETS)]
restored = []
for readings in tablets:
    with casebook.step():
        length = readings.shape[1]
        batch = np.pad(readings, ((0, 0), (0, LONGEST - length))) if fixed else readings
        best = likeliest(embedding, layers, batch, length)  # the fault
        restored.append(readings[int(best)])
casebook.report(warm_up=2)
