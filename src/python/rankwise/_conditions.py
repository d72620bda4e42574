"""`where`, as conditions of the library."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass
from typing import Any

from ._arrays import Numbers, is_frame, is_labelled, numbers, of_array
from ._core import InputError
from ._keys import Categories, pick
from ._times import ISO_PERIOD, against_period

SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
TEST = re.compile(r"""\s*("[^"]*"|'[^']*'|[^<>=!]+?)\s*(<=|>=|==|!=|<|>|=)\s*("[^"]*"|'[^']*'|[^<>=]+?)\s*""")


def parse_test(text: str) -> tuple[str, str, str]:
    if not (found := TEST.fullmatch(text)):
        raise InputError(f"`where` takes NAME OP VALUE, such as 'fare>0', or a list of them, not {text!r}")
    name, sign, value = (
        each[1:-1] if len(each) > 1 and each[0] == each[-1] and each[0] in "\"'" else each
        for each in found.groups()
    )
    return name, "==" if sign == "=" else sign, value


def each_condition(where: Any) -> list[Any]:
    is_list = isinstance(where, list | tuple) and not (where and isinstance(where[0], bool))
    return [] if where is None else list(where) if is_list else [where]


def number_of(value: str) -> int | float:
    try:
        whole = {"true": 1, "false": 0}.get(value.lower(), value)
        number = int(whole) if re.fullmatch(r"[-+]?\d{1,20}", str(whole)) else float(whole)
    except ValueError:
        raise InputError(f"`where` compares numbers with {value!r}, which is none") from None
    return number if -(2**63) <= number < 2**64 else float(number)


@dataclass
class Condition:
    tested: Any  # as it was given, for its dimensions
    numbers: Numbers
    sign: str = "!="
    first: int | float = 0
    last: int | float = 0

    @classmethod
    def of(cls, values: Any, given: Any) -> Condition:
        if not isinstance(given, str):
            tested, _ = pick(values, given, "where")
            if "bool" not in str(getattr(tested, "dtype", "bool")).lower():
                raise InputError(f"`where` takes booleans, and not {tested.dtype}")
            return cls(tested, numbers(tested, "where"))
        name, sign, value = parse_test(given)
        is_own = (
            not is_frame(values)
            and getattr(values, "name", None) == name
            and not (is_labelled(values) and name in values.coords)
        )
        tested = values if is_own else pick(values, name, "where")[0]
        if compared := against_period(tested, value):
            return cls(tested, compared[0], sign, *compared[1:])
        if texts := Categories.of(tested, "where"):
            known = texts.different()
            if any(not isinstance(each, str) for each in known) or (
                "-" in value and ISO_PERIOD.fullmatch(value) and sign[0] in "<>"
            ):
                raise InputError(
                    f"`where` orders numbers, text and times, "
                    f"and {name!r} must be converted to the kind of {value!r}, or tested by booleans"
                )
            return cls(
                tested, of_array(texts.positions(each for each in known if SIGNS[sign](each, value))), ">="
            )
        return cls(tested, numbers(tested, "where"), sign, number_of(value), number_of(value))
