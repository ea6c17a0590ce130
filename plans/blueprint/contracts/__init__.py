"""Reads the endpoints and tables that a design states. docs/reference/blueprint.md gives the rules."""

from plans.blueprint.contracts.design import contracts_in

__all__ = ["contracts_in"]
