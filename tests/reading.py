"""Reads one file as a design's document or as a plan."""

from plans.designs import read_files
from plans.imports import read_plan_files
from plans.limits import DEFAULT_LIMITS


def read_document(name, content, limits=DEFAULT_LIMITS):
    [(_, document)] = read_files(name, content, limits).files
    return document


def read_plan(name, content, limits=DEFAULT_LIMITS):
    return read_plan_files([(name, content)], limits)
