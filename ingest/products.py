"""The names under which one product is known."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ingest.keys import LOCAL
from ingest.model import Bug

_VENDOR = re.compile(r"^(?:apache|red ?hat|mozilla|eclipse|gnu)[ _-]")
_EDITION = re.compile(r" v?[0-9][0-9.]*$")  # The 9 of Enterprise Linux 9
_SAME_PRODUCT = {
    **dict.fromkeys(("openshiftcontainerplatform", "ocp", "okd", "ocpbugs", "ocpbugsm"), "openshift"),
    "enterpriselinux": "rhel",
}


def product_names(bug: Bug) -> frozenset[str]:
    """What people may call the bug's product: its own name, its repository's owner, or a named tracker."""
    owner = (bug.product or "").rpartition("/")[0]
    tracker = bug.tracker if bug.tracker != LOCAL and "." not in bug.tracker else None
    return frozenset(filter(None, (bug.product, owner, tracker)))


def is_named(name: str, products: Iterable[str]) -> bool:
    """Whether the name means one of the products, in any case and with or without its vendor or owner."""
    return any(_plain(name) == _plain(product) for product in products)


def is_of_product(bug: Bug, product: str | None) -> bool:
    """False only where both sides name a product, and not the same one."""
    return not product or not bug.product or is_named(product, product_names(bug))


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    own = name.strip().casefold().rpartition("/")[2]
    letters = re.sub(r"[\s_.-]", "", _EDITION.sub("", _VENDOR.sub("", own)))
    return _SAME_PRODUCT.get(letters, letters)
