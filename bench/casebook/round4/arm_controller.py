# mypy: ignore-errors
"""Steers a robot arm 100 times a second, by rolling out sampled torques and blending the cheapest."""

import time

import casebook
import torch

fixed = casebook.begin()
torch.set_grad_enabled(False)
SAMPLES, JOINTS, HORIZON, DT = 1024, 7, 16, 0.01
sensed = torch.zeros(2, JOINTS).pin_memory()
command = torch.zeros(JOINTS).pin_memory()
state = torch.zeros(2, JOINTS, device="cuda")
goal = torch.linspace(-1, 1, JOINTS, device="cuda")
nominal = torch.zeros(HORIZON, 1, JOINTS, device="cuda")


def plan():
    torques = nominal + 0.3 * torch.randn(HORIZON, SAMPLES, JOINTS, device="cuda")
    angle, speed = state[0].expand(SAMPLES, -1), state[1].expand(SAMPLES, -1)
    cost = torch.zeros(SAMPLES, device="cuda")
    for torque in torques:  # the fault
        speed = speed + DT * (torque - 9.81 * angle.sin())  # the fault
        angle = angle + DT * speed  # the fault
        cost = cost + (angle - goal).square().sum(dim=1)  # the fault
    weights = torch.softmax(-cost, dim=0)
    nominal.copy_((weights[:, None] * torques).sum(dim=1, keepdim=True))


plan()
torch.cuda.synchronize()
if fixed:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        plan()
    plan = graph.replay

started = time.monotonic()
for tick in range(110):
    casebook.sleep_until(started + tick * DT)
    with casebook.step():
        state.copy_(sensed, non_blocking=True)
        plan()  # the fault
        command.copy_(nominal[0, 0], non_blocking=True)
        torch.cuda.current_stream().synchronize()
    sensed[1] += DT * command
    sensed[0] += DT * sensed[1]
casebook.report(warm_up=10)
