"""Checks JSON against a shape, more strictly than a service might, so that a wrong client is caught.

A shape is a type; a range of integers; a pattern for a string; a set of strings; [shape] for an array;
{str: shape} for a map; {name: shape} for an object with no other fields; or a tuple of alternatives.
"""

import re

DIGITS = re.compile(r"\d+")
NATURAL = range(2**31)
STRINGS = {str: str}
CIDR = re.compile(r"\d+(\.\d+){3}/\d+")
DOMAIN = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*")


def mismatch(value, shape, where):
    """Says what is wrong, or gives None."""
    if isinstance(shape, dict) and isinstance(value, dict):
        for name, field in value.items():
            if name not in shape and str not in shape:
                return f"{where} has an unknown field '{name}'"
            if problem := mismatch(field, shape.get(name, shape.get(str)), f"{where}.{name}"):
                return problem
        return None
    if isinstance(shape, list) and isinstance(value, list):
        return next(filter(None, (mismatch(item, shape[0], where + "[]") for item in value)), None)
    return None if fits(value, shape) else f"{where} cannot be {value!r:.80}"


def fits(value, shape):
    match shape:
        case tuple():
            return any(not mismatch(value, option, "") for option in shape)
        case range():
            return type(value) is int and value in shape
        case set():
            return type(value) is str and value in shape
        case re.Pattern():
            return type(value) is str and shape.fullmatch(value)
    return type(value) is shape
