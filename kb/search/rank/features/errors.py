"""Features of the traits: errors, causes and frames, and the fields."""

import numpy as np

from kb.index.document import KIND_BITS
from kb.index.profile import Trait
from kb.index.view import Floats
from kb.search.rank.features.overlap import LEAST_RATIO, TINY, Features, Overlap

_OF_ERRORS = {
    Trait.SIGNATURE: "errors",
    Trait.CAUSE: "causes",
    Trait.FRAME: "frames",
    Trait.TOP_FRAME: "top_frames",
}
_KIND_MASK = 2**KIND_BITS - 1


def trait_features(overlap: Overlap) -> Features:
    """An `other_` feature says that both sides have traits of that kind, and none in common."""
    (owners, which), kinds, column = overlap.traits, overlap.terms.trait_kinds, overlap.shortlist.traits
    rarity = overlap.view.idf_of_count(overlap.terms.trait_families) / overlap.top_idf
    known = overlap.known_by_then(column, slice(None))
    # A row for each kind, and a column for each bug.
    has_kind, rarest, shares = np.zeros((3, _KIND_MASK + 1, len(overlap.ids)))
    has_kind[column.values[known, 1] & _KIND_MASK, column.owners[known]] = 1
    cells, rare = kinds[which] * len(overlap.ids) + owners, rarity[which].astype(float)
    np.maximum.at(rarest.ravel(), cells, rare)
    np.add.at(shares.ravel(), cells, rare**2)
    shares /= np.bincount(kinds, rarity**2, len(shares))[:, None] + TINY
    others = has_kind * (rarest == 0) * (np.bincount(kinds, minlength=len(shares)) > 0)[:, None]
    found = {}
    for kind in Trait:
        name = _OF_ERRORS.get(kind, kind.name.lower())
        if kind in _OF_ERRORS:
            found[name], found[f"rarest_of_{name}"] = shares[kind], rarest[kind] ** 2
        else:
            found[f"same_{name}"] = rarest[kind]
        if kind != Trait.TITLE:
            found[f"other_{name}"] = others[kind]
    return found


def fuzzy_features(overlap: Overlap) -> Features:
    owners, ratios = overlap.error_ratios
    return {
        "fuzzy_error": overlap.max(
            owners, (ratios.max(axis=0, initial=0) - LEAST_RATIO) / (100 - LEAST_RATIO)
        )
    }


def field_features(overlap: Overlap, likeness: Floats) -> Features:
    """The bugs most like the query vote for their product and component, which askers often misname."""
    column, view, found = overlap.shortlist.traits, overlap.view, {}
    votes = likeness**3 / ((likeness**3).sum() + TINY)
    for kind in (Trait.PRODUCT, Trait.COMPONENT):
        of_kind = column.values[:, 1] & _KIND_MASK == kind
        owners, terms = column.owners[of_kind], column.values[of_kind, 0]
        _, groups = np.unique(terms, return_inverse=True)
        of_others = (np.bincount(groups, votes[owners], 1)[groups] - votes[owners]).round(9).clip(min=0)
        lift = np.log1p(of_others * view.count / view.frequency[terms].clip(min=1)) / 4
        found[f"likely_{kind.name.lower()}"] = overlap.max(owners, of_others)
        found[f"likely_{kind.name.lower()}_lift"] = overlap.max(owners, lift)
    return found
