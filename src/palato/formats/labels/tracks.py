"""Labels that overlap in a file without tiers, as when Audacity exports several tracks into one."""

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier, covered

_MOST_TRACKS = 16
_LEAST_PARTS = 1.5  # Phones in a word, on average.
_ROUNDING = 0.001


def as_tiers(intervals: list[Interval]) -> list[Tier]:
    """One nameless tier, unless labels overlap. Then tracks that nest are phones and words, and others are numbered."""
    tracks: list[list[Interval]] = []
    for run in _runs(list(dict.fromkeys(intervals))):
        for layer in _layers(run):
            fitting = (own for own in tracks if _are_points(own) == _are_points(layer) and not _overlap(own, layer))
            track = next(fitting, None)
            if track is None:
                tracks.append(layer)
            else:
                track += layer
            if len(tracks) > _MOST_TRACKS:
                raise PalatoError(f"its labels overlap, as if it held more than {_MOST_TRACKS} tracks")
    if len(tracks) < 2:
        return [Tier("", intervals)]
    tiers = [Tier(f"track {k}", track, _are_points(track)) for k, track in enumerate(tracks, 1)]
    finest, *coarser = sorted(tiers, key=lambda tier: (tier.is_points, _mean_length(tier.intervals)))
    coarser = [tier for tier in coarser if not tier.is_points]
    if not all(_holds(tier.intervals, finest.intervals) for tier in coarser):
        return tiers
    names = {finest.name: "words" if finest.holds_words() else "phones"}
    if coarser and not finest.holds_words():
        spelled = (tier for tier in coarser if tier.holds_words() and not tier.holds_sentences())
        names[next(spelled, coarser[0]).name] = "words"
    return [Tier(names.get(tier.name, tier.name), tier.intervals, tier.is_points) for tier in tiers]


def _runs(intervals: list[Interval]) -> list[list[Interval]]:
    """Each track is written in order of time, so another begins where the time steps back. Rows in no order are one."""
    runs: list[list[Interval]] = []
    for interval in intervals:
        if not runs or interval.start < runs[-1][-1].start:
            runs.append([])
        runs[-1].append(interval)
    return runs if len(runs) <= _MOST_TRACKS else [intervals]


def _layers(run: list[Interval]) -> list[list[Interval]]:
    """The labels that hold no others, then those that hold only these, and so on."""
    layers: list[list[Interval]] = []
    outer = sorted(run, key=lambda interval: (interval.start, -interval.end))
    while outer and len(layers) <= _MOST_TRACKS:
        inner, rest = [], []
        for interval, following in zip(outer, [*outer[1:], None], strict=True):
            if following and _contains(interval, following):
                rest.append(interval)
            else:
                inner.append(interval)
        layers.append(inner)
        outer = rest
    return layers


def _are_points(intervals: list[Interval]) -> bool:
    return all(start == end for start, end, _ in intervals)


def _contains(outer: Interval, later: Interval) -> bool:
    return later.start < outer.end - _ROUNDING and later.start < later.end <= outer.end + _ROUNDING


def _overlap(one: list[Interval], other: list[Interval]) -> bool:
    return bool(covered(one, other).any() or covered(other, one).any())


def _mean_length(intervals: list[Interval]) -> float:
    return sum(end - start for start, end, _ in intervals) / len(intervals)


def _holds(coarse: list[Interval], fine: list[Interval]) -> bool:
    """Whether the coarse labels span several fine ones each, as words span phones and two speakers' phones do not."""
    return bool(covered(fine, coarse).sum() >= _LEAST_PARTS * len(coarse))
