"""Network files: BIF, XMLBIF and Hugin's .net."""

from aimaq.formats.files import read_influence_diagram, read_network, write_bif
from aimaq.formats.source import FormatError

__all__ = ["FormatError", "read_influence_diagram", "read_network", "write_bif"]
