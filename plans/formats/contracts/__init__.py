"""Reads the endpoints and tables that a design states. docs/blueprint.md gives the rules."""

from plans.formats.contracts.design import contracts_in

__all__ = ["contracts_in"]
