import pytest

from browser import chromium
from trtdoc.catalogue.pages import render_site
from trtdoc.knowledge.base import open_knowledge


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def shipped_site(own_cache):
    """Each file's content by its path."""
    return render_site(open_knowledge())
