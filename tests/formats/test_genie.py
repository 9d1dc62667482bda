import io
import os

import pytest

from aimaq import AimaqError, datasets
from aimaq.formats import read_influence_diagram, read_network, write_bif

STATES = '<state id="y"/><state id="n"/>'
SIGNATURE = "<!-- This network was created by pyAgrum 3.3.1 for any purpose you want -->"


def chance(name, numbers, parents=""):
    tables = f"<parents>{parents}</parents><probabilities>{numbers}</probabilities>"
    return f'<cpt id="{name}">{STATES}{tables}</cpt>'


def utility(name, numbers, parents):
    table = f"<parents>{parents}</parents><utilities>{numbers}</utilities>"
    return f'<utility id="{name}">{table}</utility>'


def smile(*nodes):
    return f'<smile version="1.0" id="n"><nodes>{"".join(nodes)}</nodes></smile>'


NETWORK = smile(
    chance("A", ".5 .5"), chance("B", ".5 .5"), chance("C", ".1 .9 .2 .8 .3 .7 .4 .6", "A B")
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NETWORK, 0.2),
        (SIGNATURE + NETWORK, 0.3),
        (f"<!-- {'Terms. ' * 600}-->{SIGNATURE}{NETWORK}", 0.3),
        (NETWORK + SIGNATURE.replace(" by ", "\u00a0by\n  "), 0.3),
        (NETWORK.replace("<nodes>", f"<nodes>{SIGNATURE}"), 0.3),
        (NETWORK.replace("</nodes>", f"</nodes><extensions>{SIGNATURE[4:-3]}</extensions>"), 0.2),
    ],
    ids=["none", "first", "late", "last", "inside", "quoted"],
)
def test_a_signature_counts_in_any_comment(text, expected, encoding):
    net = read_network(io.BytesIO(text.encode(encoding)), "xdsl")
    assert net.posterior({"C": "y"}, {"A": "y", "B": "n"}) == pytest.approx(expected)


def test_genies_decisions_remember():
    first = f'<decision id="First">{STATES}<parents>Coin</parents></decision>'
    second = f'<decision id="Second">{STATES}<parents>First</parents></decision>'
    text = smile(
        chance("Coin", ".5 .5"),
        first,
        second,
        utility("U", "1 0 0 1", "Coin Second"),
        utility("Cost", "0 -9", "First"),
    )
    assert read_influence_diagram(io.StringIO(text), "xdsl").solve().expected_utility == 1
    with pytest.raises(AimaqError, match="recall=True"):
        read_influence_diagram(io.StringIO(SIGNATURE + text), "xdsl")


def test_utilities_without_a_decision():
    text = smile(chance("Rain", "0.3 0.7"), utility("U", "0 10", "Rain"))
    diagram = read_influence_diagram(io.StringIO(text), "xdsl")
    assert diagram.solve().expected_utility == pytest.approx(7) and "7" in repr(diagram.solve())


def test_a_file_is_drafted_beside_its_target(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(
        os, "fsync", lambda _: seen.extend(path.is_file() for path in tmp_path.iterdir())
    )
    write_bif(datasets.sprinkler(), tmp_path / "net.bif")
    assert seen == [True] and [path.name for path in tmp_path.iterdir()] == ["net.bif"]
