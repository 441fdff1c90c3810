"""The decoder's inner loops, compiled by Numba.

`advance` is Viterbi's search by token passing. An arc that lasts at least n frames has n states in a row, of which the
first may repeat. Each state and node holds the best score that reaches it, and a *link*: a row (arc, frame after its
end, earlier link) in one shared table, from which the path is read backwards. `collect` drops the links that no
state leads to any more, which keeps that table about as long as the path.

The compiled functions use plain loops. Array expressions would add seconds of compiling to a user's first alignment.
"""

from typing import NamedTuple

import numpy as np

from palato.compiling import compiler

compiled = compiler()

NO_LINK = -1
SKIP = -1
ARC, END, EARLIER = 0, 1, 2
# No allowed choice is less likely than the best by more than this, in nats, so products of them do not underflow.
_WIDEST_ODDS = 60.0


class Arcs(NamedTuple):
    """One entry for each arc. `column` is its sound's column of the scores, or SKIP. `first_state` has one more."""

    source: np.ndarray
    target: np.ndarray
    column: np.ndarray
    cost: np.ndarray
    is_first: np.ndarray
    is_kept: np.ndarray
    first_state: np.ndarray


class Tokens(NamedTuple):
    """The best score, and the link to its history, for each state and for each node."""

    state_score: np.ndarray
    state_link: np.ndarray
    node_score: np.ndarray
    node_link: np.ndarray


@compiled
def _arrive(
    tokens: Tokens, links: np.ndarray, used: int, node: int, score: float, arc: int, end: int, earlier: int
) -> int:
    """Put a token on a node, with a new link. Returns the number of links in use."""
    tokens.node_score[node] = score
    tokens.node_link[node] = used
    links[used, ARC] = arc
    links[used, END] = end
    links[used, EARLIER] = earlier
    return used + 1


@compiled
def take_skips(arcs: Arcs, tokens: Tokens, links: np.ndarray, used: int, skips: np.ndarray, frame: int) -> int:
    """Pass the nodes' tokens along `skips`, in order. Returns the number of links in use."""
    for arc in skips:
        source, target = arcs.source[arc], arcs.target[arc]
        score = tokens.node_score[source] - arcs.cost[arc]
        if score <= tokens.node_score[target]:
            continue
        if arcs.is_kept[arc]:
            used = _arrive(tokens, links, used, target, score, arc, frame, tokens.node_link[source])
        else:
            tokens.node_score[target] = score
            tokens.node_link[target] = tokens.node_link[source]
    return used


@compiled
def advance(
    arcs: Arcs,
    tokens: Tokens,
    links: np.ndarray,
    used: int,
    sounding: np.ndarray,
    skips: np.ndarray,
    scores: np.ndarray,
    boundaries: np.ndarray,
    first_frame: int,
) -> int:
    """Move the tokens of the arcs `sounding` and `skips` through the frames of `scores`.

    `links` needs room for one link an arc and frame. Returns the number of links in use.
    """
    state_score, state_link, node_score, node_link = tokens
    for frame in range(len(scores)):
        for arc in sounding:
            first = arcs.first_state[arc]
            score = scores[frame, arcs.column[arc]]
            for state in range(arcs.first_state[arc + 1] - 1, first, -1):
                state_score[state] = state_score[state - 1] + score
                state_link[state] = state_link[state - 1]
            entering = node_score[arcs.source[arc]] - arcs.cost[arc]
            if arcs.is_first[arc]:
                entering += boundaries[frame]
            if entering > state_score[first]:
                state_score[first] = entering
                state_link[first] = node_link[arcs.source[arc]]
            state_score[first] += score
        for group in (sounding, skips):
            for arc in group:
                node_score[arcs.source[arc]] = -np.inf
                node_score[arcs.target[arc]] = -np.inf
        end = first_frame + frame + 1
        for arc in sounding:
            last, target = arcs.first_state[arc + 1] - 1, arcs.target[arc]
            if state_score[last] > node_score[target]:
                used = _arrive(tokens, links, used, target, state_score[last], arc, end, state_link[last])
        used = take_skips(arcs, tokens, links, used, skips, end)
    return used


@compiled
def collect(links: np.ndarray, used: int, state_link: np.ndarray, node_link: np.ndarray) -> int:
    """Keep only the links that these lead to, renumbering all in place. Returns how many are left."""
    renumbered = np.empty(used + 1, np.int32)  # The last entry is NO_LINK's own.
    renumbered.fill(NO_LINK)
    for roots in (state_link, node_link):
        for link in roots:
            while link != NO_LINK and renumbered[link] == NO_LINK:
                renumbered[link] = link  # This marks it as live.
                link = links[link, EARLIER]
    kept = 0
    for link in range(used):
        if renumbered[link] != NO_LINK:
            links[kept, ARC] = links[link, ARC]
            links[kept, END] = links[link, END]
            links[kept, EARLIER] = renumbered[links[link, EARLIER]]
            renumbered[link] = kept
            kept += 1
    for roots in (state_link, node_link):
        for place in range(len(roots)):
            roots[place] = renumbered[roots[place]]
    return kept


@compiled
def _pass_along(alone: np.ndarray, length_weights: np.ndarray, reaching: np.ndarray) -> None:
    """Fill `reaching` (boundaries, candidates) with each choice's weight from the boundaries before it."""
    count, width = alone.shape
    for sound in range(count - 1):
        total = 0.0
        for end in range(width):
            weight = 0.0
            for start in range(width):
                weight += reaching[sound, start] * alone[sound, start] * length_weights[sound, end - start + width - 1]
            reaching[sound + 1, end] = weight
            total += weight * alone[sound + 1, end]
        for end in range(width):
            reaching[sound + 1, end] /= total


def boundary_posteriors(
    gains: np.ndarray,
    is_possible: np.ndarray,
    lengths: np.ndarray,
    shortest: np.ndarray,
    usual: np.ndarray,
    strictness: np.ndarray,
) -> np.ndarray:
    """The probability of each boundary at each of its candidate frames, by the forward-backward algorithm.

    `gains` and `is_possible` are (boundaries, candidates): the log weight of each choice on its own, and whether it
    is allowed. The rest describe the sound after each boundary: its frames if neither end moves, the fewest that it
    may have, the usual number, and the cost of a squared log ratio to that.
    """
    width = gains.shape[1]
    best = gains.max(axis=1, keepdims=True, where=is_possible, initial=-np.inf)
    alone = np.exp(np.clip(gains - best, -_WIDEST_ODDS, 0)) * is_possible
    # Each sound's length where its end has moved by -(width - 1) to width - 1 against its start.
    moved = lengths[:-1, None] + np.arange(1 - width, width)
    costs = strictness[:-1, None] * np.log(np.maximum(moved, 1) / usual[:-1, None]) ** 2
    length_weights = np.exp(-np.minimum(costs, _WIDEST_ODDS)) * (moved >= shortest[:-1, None])

    from_before, from_after = np.ones_like(alone), np.ones_like(alone)
    _pass_along(alone, length_weights, from_before)
    _pass_along(alone[::-1].copy(), length_weights[::-1, ::-1].copy(), from_after)
    posteriors = from_before * alone * from_after[::-1]
    return posteriors / posteriors.sum(axis=1, keepdims=True)
