"""A signal's label, family and system: choosing signals by them, and putting them in a caption."""

from collections.abc import Iterable
from typing import Protocol

from amrclassify.errors import InputError
from amrclassify.labels import LABEL_TABLE, facts_of
from amrclassify.result import UNKNOWN


class Named(Protocol):
    """A Result, or an emitter."""

    @property
    def label(self) -> str: ...
    @property
    def family(self) -> str | None: ...
    @property
    def system(self) -> str | None: ...


class Selection:
    """The signals whose label, family or confirmed system is among some names, in any letter case.

    Args:
        only: the names, as a list or with commas between them. None, or no name, selects every signal.
        labels: those of the model, which may go beyond the label table. Any other name raises InputError.

    Example:
        `[signal for signal in report.signals if signal in Selection("PSK,POCSAG")]`
    """

    def __init__(self, only: Iterable[str] | str | None = None, labels: Iterable[str] = ()) -> None:
        given = [str(name).strip() for name in (only.split(",") if isinstance(only, str) else only or ())]
        self.names = list(filter(None, given))
        self._names = {name.casefold() for name in self.names}
        known = [*LABEL_TABLE, *labels, *(facts.family for facts in LABEL_TABLE.values()), UNKNOWN]
        if unknown_names := self._names - {name.casefold() for name in known}:
            from amrclassify.systems.catalogue import system_names  # which reads the catalogue

            unknown_names -= {name.casefold() for name in system_names()}
        if unknown_names:
            raise InputError(
                f"{', '.join(repr(name) for name in given if name.casefold() in unknown_names)} is no label, family or "
                "system: see `amrclassify models --labels` and `amrclassify systems`"
            )

    def __contains__(self, signal: Named) -> bool:
        if not self._names:
            return True
        family = signal.family or facts_of(signal.label).family  # older logs and the *-rml models give none
        return any(name.casefold() in self._names for name in (signal.label, family, signal.system) if name)


def caption(signal: Named) -> str:
    """The label with the system, or `unknown` with the family: `FSK4 (DMR)`, `unknown (PSK)`."""
    more = signal.system or (signal.label == UNKNOWN and signal.family)
    return f"{signal.label} ({more})" if more else signal.label
