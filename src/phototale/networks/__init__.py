"""The papers' networks, in PyTorch."""

from phototale.networks.plan import Plan, Planner

__all__ = ["Plan", "Planner"]
