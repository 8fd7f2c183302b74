# mypy: ignore-errors
"""Collects rollouts of a policy that works the steam valve and rakes of many simulated mash tuns."""

import casebook
import torch
from torch import nn
from torch.distributions import Normal

fixed = casebook.begin()
TICKS, HORIZON, TUNS, SENSORS, CONTROLS, WIDTH = 320, 64, 32_768, 16, 4, 768
policy = nn.Sequential(
    nn.Linear(SENSORS, WIDTH),
    nn.Tanh(),
    nn.Linear(WIDTH, WIDTH),
    nn.Tanh(),
    nn.Linear(WIDTH, WIDTH),
    nn.Tanh(),
    nn.Linear(WIDTH, 2 * CONTROLS),
).to("cuda", torch.bfloat16)
response = 0.05 * torch.randn(CONTROLS, SENSORS, device="cuda")
recipe = torch.linspace(-1, 1, SENSORS, device="cuda")
state = torch.randn(TUNS, SENSORS, device="cuda")
actions = torch.zeros(HORIZON, TUNS, CONTROLS, device="cuda")
log_chances = torch.zeros(HORIZON, TUNS, device="cuda")
costs = torch.zeros(HORIZON, TUNS, device="cuda")


def act(state):
    mean, log_spread = policy(state.bfloat16()).float().chunk(2, dim=1)
    if fixed:
        choice = Normal(mean, log_spread.exp(), validate_args=False)
    else:
        choice = Normal(mean, log_spread.exp())  # the fault
    action = choice.rsample()
    return action, choice.log_prob(action).sum(1)  # the fault


with torch.no_grad():
    for tick in casebook.run_ahead(TICKS, warm_up=10, wait=torch.cuda.synchronize):
        row = tick % HORIZON
        action, log_chances[row] = act(state)
        actions[row] = action
        state = torch.addmm(state, action.tanh(), response, beta=0.98)
        costs[row] = (state - recipe).square().mean(1)
