"""One signal's system, from its segments and its measurements."""

import math
from collections import Counter, defaultdict

from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import WINDOW
from amrclassify.measurement.waveform import Waveform
from amrclassify.systems.catalogue import Catalogue
from amrclassify.systems.fit import Description, Fit, fits, is_elsewhere, measurements_of
from amrclassify.systems.history import History
from amrclassify.systems.patterns import Pattern
from amrclassify.systems.search import Search, Trial

FALSE_MATCH = 1e-5  # the chance that one pattern is found by accident, the first time that a signal is searched for it

_PROOF = -math.log(FALSE_MATCH)
_MOST_CANDIDATES = 10
_EAGER_SEGMENTS = 6  # likely patterns are sought in each of these...
_INTERVALS = 0.55, 1.8  # ...then after so many seconds, and after more once the segments have been...
_MANY_SEGMENTS = 24  # ...this many
_LONG_SEGMENT = 8.0  # seconds; these are so few that each is searched
_THOROUGH_SEGMENTS = 1, 3, 12, 48  # doubtful ones are sought in these, and then as rarely as the last


class Identifier:
    """Give it each segment of one signal, and ask for its system at any time.

    Example:
        `identifier = Identifier(load_catalogue())`, then `identifier.add(segment, so_far)` for each segment, and
        `system, candidates = identifier.identify(so_far)`
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._history = History()
        self._segments = 0  # full ones
        self._searched_at = 0.0  # seconds
        self._is_hopeful = True  # the last search had a likely pattern to try
        self._has_hint = False  # a pattern of another family has the very rate that was measured
        self._searches: Counter[Pattern] = Counter()
        self._proofs: dict[Pattern, float] = {}  # with their evidence
        self._put_off: Search | None = None  # whose doubtful patterns have not been tried
        self._so_far: Description | None = None
        self._is_demodulated = False
        self._measured: dict[str, float] = {}

    @property
    def is_resting(self) -> bool:
        """Whether the system is proven, or is so unlikely to be that it needs only a segment now and then."""
        return not self._is_hopeful or self._segments >= _EAGER_SEGMENTS

    def add(self, segment: Segment, so_far: Description) -> None:
        """`so_far` describes the signal with this segment, under its likeliest built-in label."""
        self._so_far, self._is_demodulated, self._put_off = so_far, segment.is_demodulated, None
        if so_far.sample_rate == 1 or self._proven(so_far):
            self._is_hopeful = False
            return
        if segment.is_preview:
            return
        is_first, self._segments = not self._segments, self._segments + segment.is_full
        count, now = self._segments, segment.end / so_far.sample_rate
        if len(segment.conditioned.samples) < WINDOW or not (wave := Waveform.at(segment, so_far.sample_rate)):
            return
        self._history.add(wave)
        # A receiver's audio costs little, and a packet may come at any time in it.
        is_cheap = segment.is_audio or segment.is_demodulated or len(wave.samples) > _LONG_SEGMENT * wave.rate
        is_thorough = segment.is_full and (count in _THOROUGH_SEGMENTS or not count % _THOROUGH_SEGMENTS[-1])
        is_due = count <= _EAGER_SEGMENTS or now - self._searched_at > _INTERVALS[count > _MANY_SEGMENTS]
        if not (is_due or is_cheap or is_thorough):
            return
        search, self._searched_at = Search(wave, so_far, self._history, self._catalogue), now
        likely = search.trials(doubts=0)
        if is_thorough or count <= _THOROUGH_SEGMENTS[1]:
            self._measured |= search.measurements(is_first)
        else:  # these cost far more than the rest
            likely = [trial for trial in likely if trial.pattern.domain != "subcarriers"]
        self._try(search, likely)
        if is_thorough and not (self._proofs or self._named(so_far)[0]):
            self._try(search, doubtful := search.trials(doubts=1))
            self._has_hint = any(search.is_at_its_rate(trial) for trial in doubtful)
        else:  # in case the signal ends here
            self._put_off = search
        is_hinted = self._has_hint and count < _THOROUGH_SEGMENTS[1]
        self._is_hopeful = (bool(likely) or is_hinted) and not self._proven(so_far)
        search.expire()

    def _try(self, search: Search, trials: list[Trial]) -> None:
        self._searches.update({trial.pattern for trial in trials})
        for trial in trials:
            # The more often a long signal is searched, the more it takes.
            evidence = search.evidence(trial) - math.log(self._searches[trial.pattern])
            if evidence > self._proofs.get(trial.pattern, _PROOF):
                self._proofs[trial.pattern] = evidence

    def _proven(self, signal: Description) -> str | None:
        """Of several systems whose words were found, one must be ahead by another proof, or alone on its frequency."""
        if not self._proofs:
            return None
        totals: dict[str, float] = defaultdict(float)
        for pattern, evidence in self._proofs.items():
            totals[pattern.system] += evidence
        leaders = {system for system, total in totals.items() if total > max(totals.values()) - _PROOF}
        if len(leaders) > 1:
            leaders &= {pattern.system for pattern in self._proofs if not is_elsewhere(pattern.mode, signal)}
        return leaders.pop() if len(leaders) == 1 else None

    def _named(self, signal: Description) -> tuple[str | None, list[Fit]]:
        """A signal whose family is in doubt has no measurements or candidates, but those of `so_far` can be proof."""
        so_far = self._so_far or signal
        measured = measurements_of(signal if signal.family else so_far, self._is_demodulated) | self._measured
        allowed = [
            fit for fit in fits(self._catalogue, so_far.label, measured, signal) if signal.family or fit.is_unique
        ]
        if self._proofs:
            return self._proven(signal), allowed
        unique = {fit.system for fit in allowed if fit.is_unique}
        return unique.pop() if len(unique) == 1 else None, allowed

    def identify(self, signal: Description) -> tuple[str | None, tuple[str, ...] | None]:
        """Its Result's `system` and `candidates`."""
        if signal.sample_rate == 1:
            return None, None
        system, allowed = self._named(signal)
        if signal.duration is not None and self._put_off and not (system or self._proofs):
            doubtful = self._put_off.trials(doubts=1)
            self._try(self._put_off, [trial for trial in doubtful if not self._segments or trial.is_slow])
            self._put_off, system = None, self._proven(signal) or system
        found = sorted(self._proofs, key=lambda pattern: -self._proofs[pattern])
        ranked = [system, *(pattern.system for pattern in found), *(fit.system for fit in allowed)]
        return system, tuple(dict.fromkeys(filter(None, ranked)))[:_MOST_CANDIDATES] or None
