"""launch-bound: GPT-2, with random weights, generates tokens. With --fixed, each step replays a CUDA graph."""

import sys
import time
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
import transformers  # type: ignore[import-not-found, unused-ignore]

PROMPT_TOKENS = 128
NEW_TOKENS = 64

Generator = Callable[[int], Any]


def plain_generator(model: Any, prompt: Any) -> Generator:
    mask = torch.ones_like(prompt)
    return lambda tokens: model.generate(
        prompt, attention_mask=mask, max_new_tokens=tokens, min_new_tokens=tokens, do_sample=False, pad_token_id=0
    )


def graph_generator(model: Any, prompt: Any) -> Generator:
    """A static cache fixes the step's shapes and addresses, and the test for the end stays outside the graph."""
    cache = transformers.StaticCache(config=model.config, max_cache_len=PROMPT_TOKENS + NEW_TOKENS)
    token = torch.zeros((1, 1), dtype=torch.long, device="cuda")
    position = torch.zeros(1, dtype=torch.long, device="cuda")

    def advance(ids: Any, positions: Any) -> None:
        output = model(ids, past_key_values=cache, cache_position=positions, position_ids=positions[None])
        token.copy_(output.logits[:, -1:].argmax(-1))
        position.copy_(positions[-1:] + 1)

    def prefill() -> None:
        advance(prompt, torch.arange(PROMPT_TOKENS, device="cuda"))

    prefill()
    advance(token, position)
    step = torch.cuda.CUDAGraph()
    with torch.cuda.graph(step):
        advance(token, position)

    def generate(tokens: int) -> list[int]:
        cache.reset()
        prefill()
        made = [token.item()]
        while len(made) < tokens and made[-1] != model.config.eos_token_id:
            step.replay()
            made.append(token.item())
        return made

    return generate


def seconds_for(generate: Generator, tokens: int) -> float:
    start = time.perf_counter()
    generate(tokens)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def seconds_a_step(fixed: bool) -> float:
    torch.manual_seed(0)
    with torch.device("cuda"), torch.no_grad():
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).half().eval()
        prompt = torch.randint(1, model.config.vocab_size, (1, PROMPT_TOKENS))
    with torch.no_grad():
        generate = (graph_generator if fixed else plain_generator)(model, prompt)
        seconds_for(generate, NEW_TOKENS)  # warms up
        prefill = seconds_for(generate, 1)
        step = (seconds_for(generate, NEW_TOKENS) - prefill) / (NEW_TOKENS - 1)
    print(f"prefill {prefill * 1e3:.2f} ms, then {step * 1e3:.3f} ms a token")
    return step


if __name__ == "__main__":
    seconds_a_step(fixed="--fixed" in sys.argv)
