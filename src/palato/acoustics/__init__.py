"""Praat's own measures of each phone, from the sound at its original rate. No model has a part in them."""

from palato.acoustics.ceiling import ceiling_within, formant_ceiling
from palato.acoustics.phones import COLUMNS, MEASURES, TRACK_COLUMNS, PhoneAcoustics, measure_phones

__all__ = [
    "COLUMNS",
    "MEASURES",
    "TRACK_COLUMNS",
    "PhoneAcoustics",
    "ceiling_within",
    "formant_ceiling",
    "measure_phones",
]
