"""The codec reads and writes just as pydantic's own adapter does."""

import json
from dataclasses import dataclass

import pytest
from pydantic import ConfigDict, TypeAdapter, ValidationError

from plans.domain.plan import Plan
from plans.formats.plans import json_text
from plans.formats.plans.json_codec import Codec
from tests.formats.plans.samples import FULL

CODEC = Codec(tuple[Plan])
ADAPTER = TypeAdapter(tuple[Plan], config=ConfigDict(coerce_numbers_to_str=True))


def with_one_value_replaced(data, stranger):
    yield stranger
    if isinstance(data, dict):
        for key, value in data.items():
            yield {other: data[other] for other in data if other != key}
            yield from (data | {key: changed} for changed in with_one_value_replaced(value, stranger))
    elif isinstance(data, list) and data:
        yield from ([changed, *data[1:]] for changed in with_one_value_replaced(data[0], stranger))


def outcome(read, data):
    try:
        return read(data)
    except ValidationError as error:
        return error.errors()


def test_writes_the_same_data():
    assert CODEC.to_data((FULL,)) == ADAPTER.dump_python((FULL,), mode="json")


@pytest.mark.parametrize("stranger", [None, True, 7, "7", "all", "yes", [], [1, 2, 3], {}], ids=repr)
def test_takes_and_refuses_the_same_data(stranger):
    for data in with_one_value_replaced(CODEC.to_data((FULL,)), stranger):
        assert outcome(CODEC.from_data, data) == outcome(ADAPTER.validate_python, data)


def test_a_field_of_a_type_that_it_does_not_know_is_refused_at_once():
    @dataclass
    class Weighed:
        weight: complex

    with pytest.raises(TypeError, match="complex"):
        Codec(Weighed)


def test_text_is_laid_out_as_the_standard_library_does_it():
    data = {"text": '\x01\b\t"\\/é返金😀', "empty": [[], {}], "values": (1, 0.5, True, None)}
    assert json_text.dump(data) == json.dumps(data, indent=2, ensure_ascii=False) + "\n"
