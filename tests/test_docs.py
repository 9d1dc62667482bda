"""Every code block in the manual runs, every link leads somewhere, and the reference is fresh."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
API = ROOT / "docs" / "api.md"
INDEX = ROOT / "docs" / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])


def name(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


# The reference's examples are docstrings, and run as such.
@pytest.mark.parametrize("page", [page for page in PAGES if page != API and blocks(page)], ids=name)
def test_the_code_blocks_give_what_they_show(page):
    languages = {language for language, _ in blocks(page)}
    assert languages <= ({"pycon", "sh"} if page == ROOT / "README.md" else {"pycon"})
    text = "\n".join(code for language, code in blocks(page) if language == "pycon")
    test = doctest.DocTestParser().get_doctest(text, {}, name(page), str(page), 0)
    results = doctest.DocTestRunner(
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    ).run(test)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]


def test_the_reference_is_what_the_docstrings_say():
    fresh = runpy.run_path(str(ROOT / "docs" / "build_api.py"))["reference"]()
    assert API.read_text(encoding="utf-8") == fresh, "run: python docs/build_api.py"


@pytest.mark.parametrize("page", sorted(set(ROOT.glob("docs/*.md")) - {INDEX}), ids=name)
def test_the_index_and_each_page_lead_to_each_other(page):
    assert f"({page.name})" in INDEX.read_text(encoding="utf-8")
    assert "(README.md)" in page.read_text(encoding="utf-8")
