"""Links lead somewhere, and the README leads to every page."""

from urllib.parse import unquote, urlsplit

from demo.engine import REPOSITORY
from release.manuals import copy_manual
from tests.manual.pages import PAGES, Page


def targets(page):
    for link in map(urlsplit, page.links()):
        if not link.scheme:
            path = page.path.parent / unquote(link.path) if link.path else page.path
            yield path.resolve(), unquote(link.fragment)


def broken_links(page, anchors):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in anchors.get(path, ()))
    ]


def test_every_link_and_anchor_exists():
    anchors = {page.path: page.anchors() for page in PAGES}
    assert {page.name: found for page in PAGES if (found := broken_links(page, anchors))} == {}


def test_so_do_those_of_the_installed_manual(tmp_path):
    copy_manual(tmp_path)
    pages = [Page(path.resolve()) for path in tmp_path.rglob("*.md")]
    anchors = {page.path: page.anchors() for page in pages}
    assert len(pages) == len(PAGES)
    assert [link for page in pages for link in broken_links(page, anchors)] == []


def test_a_broken_link_is_found(tmp_path):
    page = Page(tmp_path.resolve() / "a.md")
    page.path.write_text("# A `b`, 1.0\n[x](#a-b-10) [x](a.md#c) ![x](b.svg) `[x](no.md)`\n")
    assert broken_links(page, {page.path: page.anchors()}) == ["a.md#c", "b.svg#"]


def test_the_readme_lists_every_page():
    listed = {path for path, _ in targets(Page(REPOSITORY / "README.md"))}
    assert set(REPOSITORY.glob("docs/*.md")) - listed == set()
