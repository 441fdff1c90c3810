"""Starting a head for measured EPG from a bundled model's typical palate.

A minute of EPG holds a few tokens of each sound. The projections behind the typical palate and the features have
learned from hours of speech which sounds are made alike, so their outputs join the inputs of the speaker's machines.
"""

from dataclasses import replace

from palato.errors import PalatoError
from palato.frontends.joined import Joined
from palato.model.head import Head, Mapper
from palato.model.loading import load_model
from palato.model.recipe import Recipe


def _lenders(recipe: Recipe) -> list[Head]:
    return list(load_model(recipe.start_from).only("palate", "features").heads) if recipe.start_from else []


def with_start(recipe: Recipe) -> Recipe:
    """The recipe with a front end whose rows end in those that the typical palate takes."""
    if not (lenders := _lenders(recipe)):
        return recipe
    own, theirs = recipe.front_end, lenders[0].recipe.front_end
    members = own.members if isinstance(own, Joined) else (own,)
    if members[-1] == theirs:
        return recipe
    if own.hop != theirs.hop:
        raise PalatoError(f'start_from needs a front end with frames of {theirs.step * 1000:g} ms; set it to ""')
    return replace(recipe, front_end=Joined((*members, theirs)))


def borrowed_mappers(recipe: Recipe) -> tuple[Mapper, ...]:
    return tuple(head.mapper for head in _lenders(recipe) if head.mapper.layers)
