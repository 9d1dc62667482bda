import os
from fractions import Fraction

import numpy as np
import pytest
import sympy
from oracle import random_network, random_variables
from pytest import approx

from aimaq import CPT, AimaqError, BayesianNetwork, RandomVariable, TooLargeError, datasets
from aimaq.formats import FormatError, read_influence_diagram, read_network, write_bif

Sun, Soil = RandomVariable("Sun", ["yes", "no"]), RandomVariable("Soil", ["dry", "damp", "wet"])
Crop = RandomVariable("Crop", ["good", "poor"])
GOOD = [0.1, 0.2, 0.3, 0.4, 0.45, 0.45]
FARM = BayesianNetwork(
    [
        CPT(Sun, [0.25, 0.75]),
        CPT(Soil, [0.5, 0.3, 0.2]),
        CPT(Crop, [[p, round(1 - p, 2)] for p in GOOD], Sun, Soil),
    ]
)

BIF = """network farm {
}
variable Sun {
  type discrete [ 2 ] { yes, no };
}
variable Soil {
  type discrete [ 3 ] { dry, damp, wet };
}
variable Crop {
  type discrete [ 2 ] { good, poor };
}
probability ( Sun ) {
  table 0.25, 0.75;
}
probability ( Soil ) {
  table 0.5, 0.3, 0.2;
}
probability ( Crop | Sun, Soil ) {
  (yes, dry) 0.1, 0.9;
  (no, dry) 0.4, 0.6;
  (yes, damp) 0.2, 0.8;
  (no, damp) 0.45, 0.55;
  (yes, wet) 0.3, 0.7;
  (no, wet) 0.45, 0.55;
}
"""
JAVABAYES = """// A farm
network "The farm" { property "url = http://example.org/a;b" ; }
variable "Sun" { //2 values
  type discrete[2] { "yes" "no" };
  property position = (7, 3) at http://example.org ;
}
variable "Soil" { type discrete[3] { "dry" "damp" "wet" }; }
variable "Crop" { type discrete[2]{ "good" "poor" }; }
probability ( "Sun" ) { table .25 7.5e-1 ; }
probability ( "Soil" ) { table 0.5 0.3 0.2; }
probability ( "Crop" "Sun" "Soil" ) { /* the crop
  changes slowest */ table 0.1 0.2 0.3 0.4 0.45 0.45 // good
                           0.9 0.8 0.7 0.6 0.55 0.55; }
"""
HUGIN = """net { node_size = (80 40); }
% 100% made up
node Sun { label = "a \\"sunny\\" day; {or} 50%"; states = ("yes" "no"); }
discrete node Soil { states = ("dry" "damp" "wet"); }
node Crop { states = ( "good" "poor" ); }
potential ( Sun | ) { data = ( 1 3 ); }
potential (Soil) { data = ( 50 30 20 ); }
potential (Crop | Sun Soil) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % Sun=yes
          ((4 6) (45 55) (0.45 0.55)));
}
"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<BIF VERSION="0.3"><NETWORK><NAME>farm</NAME>
<VARIABLE TYPE="nature"><NAME>Sun</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<variable><name> Soil </name>
<outcome>dry</outcome><outcome>damp</outcome><outcome>wet</outcome></variable>
<VARIABLE><NAME>Crop</NAME><OUTCOME>good</OUTCOME><OUTCOME>poor</OUTCOME></VARIABLE>
<DEFINITION><FOR>Sun</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>Soil</FOR><TABLE>0.5 0.3 <!-- wet --> 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>Crop</FOR><GIVEN>Sun</GIVEN><GIVEN>Soil</GIVEN>
<TABLE>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.45 0.55 0.45 0.55</TABLE></DEFINITION>
</NETWORK></BIF>
"""
DIAGRAM = XML.replace(
    "</NETWORK>",
    """<VARIABLE TYPE="decision"><NAME>Sow</NAME>
<OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>Profit</NAME><OUTCOME>0</OUTCOME></VARIABLE>
<DEFINITION><FOR>Sow</FOR><GIVEN>Sun</GIVEN></DEFINITION>
<DEFINITION><FOR>Profit</FOR><GIVEN>Sow</GIVEN><GIVEN>Crop</GIVEN>
<TABLE>7 -3 0 0</TABLE></DEFINITION>
</NETWORK>""",
)


@pytest.fixture
def saved(tmp_path):
    def save(text, suffix="bif", encoding="utf-8"):
        path = tmp_path / f"farm.{suffix}"
        path.write_bytes(text.encode(encoding))
        return path

    return save


SAMPLES = [
    (BIF, "bif"),
    (JAVABAYES, "BIF"),
    (HUGIN, "net"),
    (f"class Farm {{\n{HUGIN}}}", "net"),
    (XML, "bifxml"),
]


@pytest.mark.parametrize(
    ("text", "suffix"), SAMPLES, ids=["bnlearn", "javabayes", "hugin", "class", "xml"]
)
def test_each_format_as_it_is_really_saved(saved, text, suffix):
    for variant in (
        text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        "\ufeff" + text,
        text.rstrip(),
    ):
        assert read_network(saved(variant, suffix)) == FARM


@pytest.mark.parametrize(
    ("text", "suffix"), SAMPLES, ids=["bnlearn", "javabayes", "hugin", "class", "xml"]
)
def test_a_cut_off_file_never_reads_as_a_network(saved, text, suffix):
    for end in range(len(text.rstrip())):
        with pytest.raises(FormatError, match=rf"farm\.{suffix}, line \d+: "):
            read_network(saved(text[:end], suffix))


def test_other_spellings_of_bif(saved):
    default = BIF.replace("(no, damp) 0.45, 0.55;", "default 0.45, 0.55;").replace(
        "(no, wet) 0.45, 0.55;", ""
    )
    head, tables = BIF.split("probability", 1)
    for text in (
        BIF.replace("\n", " "),
        default,
        f"probability{tables}{head}",
        "My network of a farm\n" + BIF,
    ):
        assert read_network(saved(text)) == FARM


@pytest.mark.parametrize(
    "state",
    [
        "<5",
        "very low",
        "0.5",
        "Asy/Patch",
        "élevé",
        ">=7.5",
        "property",
        "property tax",
        "(0-5]",
        "True",
    ],
)
def test_states_are_kept_as_written(saved, state):
    for spelling in (state, f'"{state}"'):
        net = read_network(saved(BIF.replace("damp", spelling)))
        assert net["Soil"].values == ("dry", state, "wet")
        assert net.cpts[2].values.tolist() == FARM.cpts[2].values.tolist()


def test_rounded_rows_are_rescaled(saved):
    net = read_network(saved(BIF.replace("0.5, 0.3, 0.2", "0.33, 0.33, 0.33")))
    assert net.cpts[1].values == approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  (yes, wet) 0.3, 0.7;\n",
            "",
            "line 18: the row of Crop for Sun=yes, Soil=wet is missing",
        ),
        (
            "(yes, wet)",
            "(yes, dry)",
            "line 23: the row of Crop for Sun=yes, Soil=dry is already on line 19",
        ),
        ("0.3, 0.7;", "0.3, 0.6, 0.1;", "line 23: .* has 3 numbers, but expected 2"),
        ("0.3, 0.7;", "0.3, 0.6;", "line 23: .* adds up to 0.9"),
        ("0.3, 0.7;", "1.3, -0.3;", "line 23: .* 0 or more"),
        ("0.3, 0.7;", "nan, 0.7;", "line 23: .* adds up to nan"),
        ("0.25, 0.75", "0,25, 0,75", "line 13: the table of Sun has 4 numbers"),
        ("0.25, 0.75", "0.25, O.75", "line 13: found 'O.75'"),
        ("0.3, 0.7;", "0.3, 0.7", "line 23: "),
        ("(yes, wet)", "(yes, moist)", "line 23: 'moist' is not a state of Soil"),
        ("[ 3 ]", "[ 4 ]", "line 7: Soil declares 4 states, but lists 3"),
        ("dry, damp, wet }", "dry, dry, wet }", "line 6: .*repeated"),
        ("| Sun, Soil", "| Sun, Rain", "line 18: 'Rain' is not a declared variable"),
        ("variable Soil", "variable Sun", "line 6: Sun is already declared on line 3"),
        ("variable Soil", "varaible Soil", "line 6: cannot read the block"),
        (
            "( Soil ) {\n  table 0.5, 0.3, 0.2",
            "( Sun ) {\n  table 0.5, 0.5",
            "line 15: Sun has a second table",
        ),
        ("( Sun ) {\n  table", "( Sun | Crop ) {\n  default", "cycle: Sun -> Crop -> Sun"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(saved, old, new, message):
    with pytest.raises(FormatError, match=rf"farm\.bif.*{message}"):
        read_network(saved(BIF.replace(old, new)))


def test_other_errors(saved):
    with pytest.raises(FormatError, match=r"line 7: .*UTF-8"):
        read_network(saved(BIF.replace("damp", "élevé"), encoding="cp1252"))
    with pytest.raises(FormatError, match=r"line 6: .*adds up to 0"):
        read_network(saved(HUGIN.replace("( 1 3 )", "( 0 0 )"), "net"))
    with pytest.raises(FormatError, match="continuous"):
        read_network(saved(HUGIN.replace("discrete node", "continuous node"), "net"))
    with pytest.raises(AimaqError, match="format="):
        read_network(saved(BIF, "txt"))
    assert read_network(saved(BIF, "txt"), format="bif") == FARM


def test_a_default_row_cannot_ask_for_a_huge_table(saved):
    names = [f"X{i}" for i in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}\n" for name in names)
    with pytest.raises(TooLargeError, match="line 41"):
        read_network(saved(f"{text}probability ({', '.join(names)}) {{ default 0.5, 0.5; }}"))


def test_influence_diagrams(saved):
    diagram = read_influence_diagram(saved(DIAGRAM, "xml"))
    assert dict(diagram.solve().policy[diagram["Sow"]].items()) == {"yes": "no", "no": "yes"}
    assert diagram.solve().expected_utility == approx(0.75 * (4.25 - 3))
    with pytest.raises(FormatError, match="read_influence_diagram"):
        read_network(saved(DIAGRAM, "xml"))
    with pytest.raises(FormatError, match="read_network"):
        read_influence_diagram(saved(XML, "xml"))


def test_what_is_written_reads_back_the_same(tmp_path):
    rng = np.random.default_rng(0)
    Odd = RandomVariable(
        "a {b}; // c | d, (e)", ["x, y", " ", "", "table", "/*", "é\\", "True", "007"]
    )
    Mixed = RandomVariable("property", [True, 2, -0.5, 1e-7, "other"])
    networks = [
        datasets.burglary(),
        random_network(rng, [*random_variables(rng, 5), Odd, Mixed], density=0.6),
        BayesianNetwork([CPT(Soil, [Fraction(1, 3)] * 3), CPT(Sun, [1, 0] * 3, Soil)]),
    ]
    for network in networks:
        write_bif(network, tmp_path / "out.bif")
        assert read_network(tmp_path / "out.bif") == network


@pytest.mark.parametrize(
    "cpt",
    [
        CPT(Sun, [sympy.Symbol("p"), 1 - sympy.Symbol("p")]),
        CPT(RandomVariable('say "no"'), [0.5, 0.5]),
        CPT(RandomVariable("Pair", [(0, 1), (1, 0)]), [0.5, 0.5]),
        CPT(RandomVariable("One", [1, "2"]), [0.5, 0.5]),
    ],
    ids=["symbol", "quote", "tuple", "ambiguous"],
)
def test_a_failed_write_leaves_the_old_file_whole(saved, cpt):
    path = saved(BIF)
    with pytest.raises(AimaqError):
        write_bif(BayesianNetwork([cpt]), path)
    assert path.read_text() == BIF and os.listdir(path.parent) == [path.name]


def test_a_path_that_could_not_be_read_back_is_refused():
    with pytest.raises(AimaqError, match=r"Use \.bif"):
        write_bif(FARM, "farm.net")
    with pytest.raises(FileNotFoundError, match="nowhere'"):
        write_bif(FARM, "nowhere/farm.bif")
