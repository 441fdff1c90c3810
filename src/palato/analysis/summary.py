"""One phone's frames summed up: their mean, the mean of their middle half, and the frame at any time inside."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from palato.analysis.heard import Stretch, heard_contacts, heard_phones
from palato.analysis.result import LOG_ODDS, Analysis
from palato.formats.labels import Interval
from palato.model.head import probability
from palato.palate.layout import TYPICAL
from palato.phones.alphabets import Phone
from palato.phones.features import applies
from palato.timebase import nearest_frame


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """The mean over frames (rows), without the NaN; NaN where nothing is left."""
    is_defined = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(is_defined, values, 0).sum(axis=0) / is_defined.sum(axis=0)


def measures_of(analysis: Analysis, *, log_odds: bool = False) -> list[str]:
    """The names of a summary's values: the features, the palate's indices and, if asked, the features' log-odds."""
    names = [*analysis.features, *analysis.index_names]
    if log_odds:
        names += [name + LOG_ODDS for name in analysis.features]
    return names


@dataclass(frozen=True)
class Summary:
    """`values` (frames, measures) and `contacts` (frames, 62) are those of `frames` of the analysis.

    Values are NaN for a feature that does not apply to the phone, and throughout unless it `is_measurable`.
    `heard` is the phone whose pattern stands for a typical palate's frames, and is empty for other palates.
    """

    analysis: Analysis
    interval: Interval
    frames: slice
    values: np.ndarray
    contacts: np.ndarray
    is_measurable: bool
    heard: str

    @property
    def mean(self) -> np.ndarray:
        """(measures,) over all the phone's frames."""
        return mean_of_defined(self.values)

    @property
    def midpoint(self) -> np.ndarray:
        """(measures,) in the frame nearest the phone's midpoint."""
        return self.at(np.array([(self.interval.start + self.interval.end) / 2]))[0]

    @property
    def middle_half(self) -> np.ndarray:
        """(measures,) over the middle half, away from the transitions."""
        return mean_of_defined(self.values[self._middle])

    @property
    def middle_contact(self) -> np.ndarray:
        """(62,) the share of the middle half's frames that touch each electrode."""
        return mean_of_defined(self.contacts[self._middle].astype(np.float32))

    @property
    def is_unfamiliar(self) -> bool:
        """Whether most of the middle half is unlike the training data."""
        middle = self.analysis.is_unfamiliar[self.frames][self._middle]
        return bool(2 * middle.sum() > len(middle))

    def at(self, times: np.ndarray) -> np.ndarray:
        """(times, measures) in the phone's own frames nearest these times."""
        if not len(self.values):
            return np.full((len(times), self.values.shape[1]), np.nan)
        return self.values[nearest_frame(self.analysis.times[self.frames], times)]

    @functools.cached_property
    def _middle(self) -> slice:
        """The middle half, counted from the phone's first frame."""
        start, end, _ = self.interval
        quarter = (end - start) / 4
        middle = self.analysis.frames_in(start + quarter, end - quarter)
        first = max(min(middle.start - self.frames.start, len(self.values) - 1), 0)
        return slice(first, max(middle.stop - self.frames.start, first + 1))


def summarise(analysis: Analysis, interval: Interval, phone: Phone | None, *, log_odds: bool = False) -> Summary:
    """The frames of a labelled stretch. `phone` is what its label means, if that is known."""
    frames = analysis.frames_in(interval.start, interval.end)
    odds = analysis.features.log_odds[frames]
    odds = np.where(_applying(analysis, odds, phone), odds, np.float32("nan"))
    # A stop's closure may be silent.
    is_stop = phone is not None and phone.features.get("continuant") == 0
    is_measurable = len(odds) > 0 and (is_stop or bool(analysis.is_drawn[frames].any()))
    heard = heard_in(analysis, interval, phone) if is_measurable else ""
    contacts = heard_contacts(heard, len(odds)) if heard else analysis.electrodes.log_odds[frames] > 0
    columns = [probability(odds), analysis.indices_of(contacts)]
    if log_odds:
        columns.append(odds)
    values = np.hstack(columns)
    if not is_measurable:
        values[:] = np.nan
    return Summary(analysis, interval, frames, values, contacts, is_measurable, heard)


def all_heard(analysis: Analysis, phones: Iterable[tuple[Interval, Phone | None]]) -> dict[tuple[float, float], str]:
    """By start and end, the phone whose pattern stands for a typical palate's frames there; none for other palates."""
    if analysis.palate != TYPICAL or not analysis.features:
        return {}
    stretches = {}
    for (start, end, _), phone in phones:
        frames = analysis.frames_in(start, end)
        if frames.stop > frames.start:
            stretches[start, end] = Stretch(frames, phone)
    return dict(zip(stretches, heard_phones(analysis.evidence, stretches.values()), strict=True))


def heard_in(analysis: Analysis, interval: Interval, phone: Phone | None) -> str:
    """The same for one stretch, or empty. An analysis already holds it for its own phones."""
    span = interval.start, interval.end
    if span in analysis.tiers.heard:
        return analysis.tiers.heard[span]
    return all_heard(analysis, [(interval, phone)]).get(span, "")


def _applying(analysis: Analysis, odds: np.ndarray, phone: Phone | None) -> np.ndarray:
    """Boolean (features,). The label decides, so that a lenited stop keeps its columns; without one, the sound does."""
    names, alphabet = analysis.features.names, analysis.tiers.alphabet
    if not (phone and phone.segments):
        heard = dict(zip(names, mean_of_defined(probability(odds)), strict=True))
        return np.array([applies(name, heard, analysis.conditions) for name in names], bool)
    mapped = tuple(alphabet.phone_map.own_features) if alphabet else ()
    return _applying_by_label(names, tuple(phone.features.items()), mapped, tuple(analysis.conditions.items()))


@functools.lru_cache(maxsize=4096)
def _applying_by_label(
    names: tuple[str, ...],
    features: tuple[tuple[str, float], ...],
    mapped: tuple[str, ...],
    conditions: tuple[tuple[str, str], ...],
) -> np.ndarray:
    values = {name: np.array(value) for name, value in features}

    def holds(name: str) -> bool:
        if not math.isnan(values.get(name, math.nan)):
            return True
        # A phone map says where its own features apply by giving them a value.
        return name not in mapped and bool(applies(name, values, dict(conditions)))

    return np.array([holds(name) for name in names], bool)
