"""`LightTuple` does what `NamedTuple` does."""

import json
import pickle
from typing import NamedTuple

import pytest

from soulkeep.rules.light_tuple import LightTuple


class Light(LightTuple):
    name: str
    size: int = 3


class Standard(NamedTuple):
    name: str
    size: int = 3


@pytest.mark.parametrize("kind", [Light, Standard])
def test_it_is_a_tuple_with_named_fields(kind):
    made = kind("kiln")
    assert made == kind(size=3, name="kiln") == ("kiln", 3) and {made} == {("kiln", 3)}
    assert (made.name, made._replace(size=4).size) == ("kiln", 4)
    assert made._asdict() == {"name": "kiln", "size": 3}
    assert pickle.loads(pickle.dumps(made)).name == "kiln"
    assert json.dumps(made) == '["kiln", 3]'
    with pytest.raises(AttributeError):
        made.size = 4


@pytest.mark.parametrize("kind", [Light, Standard])
@pytest.mark.parametrize(
    ("values", "named"), [((), {}), ("abc", {}), ("a", {"name": "b"}), ("a", {"colour": "red"})]
)
def test_wrong_fields_are_refused(kind, values, named):
    with pytest.raises(TypeError):
        kind(*values, **named)
