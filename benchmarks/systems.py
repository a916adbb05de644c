"""How often a system is named, and how often wrongly: python systems.py [programs] [words] [random] [speech]

programs: signals from direwolf, minimodem, WSJT-X, codec2 and GNU Radio, where those are installed.
words: each of the catalogue's patterns in random data. That checks the search and the entry's widths, not its facts.
random: random data at the catalogue's own rates and deviations, which must get no system that needs a sync word.
speech: espeak-ng's voices on FM, AM and SSB, which must get no system at all.
"""

import argparse
from collections import Counter

import numpy as np

from amrclassify import classify, load
from amrclassify.models.model import Model
from amrclassify.result import Result
from amrclassify.systems.catalogue import load_catalogue
from amrtrain.signals import modulators
from gnuradio import gr
from measured_signals import VOICE_RATE, speech
from system_signals import Sent, has_random_form, random_data, received, with_words
from system_transmitters import TRANSMITTERS


def signals_in(sent: Sent, snr_db: float, rng: np.random.Generator, model: Model) -> list[Result]:
    """With the most energy first."""
    return sorted(classify(received(sent, snr_db, rng), sent.rate, model).signals, key=lambda signal: -signal.energy)


def _is_named(name: str, system: str, signals: list[Result]) -> bool:
    wrong = {signal.system for signal in signals} - {None, system}
    if wrong or not signals or signals[0].system != system:
        main = signals and f"{signals[0].label} at {signals[0].symbol_rate} Bd, {signals[0].bandwidth:.0f} Hz wide"
        print(f"  {name}: {f'WRONGLY {wrong}' if wrong else 'not named'} ({main})", flush=True)
        return False
    return True


def programs(options: argparse.Namespace, rng: np.random.Generator, model: Model) -> None:
    chosen = {name: each for name, each in TRANSMITTERS.items() if each.is_installed and options.only in name}
    named = [
        _is_named(name, each.system, signals_in(each.send(), options.snr, rng, model)) for name, each in chosen.items()
    ]
    print(f"programs: {sum(named)} of {len(named)} named")


def words(options: argparse.Namespace, rng: np.random.Generator, model: Model) -> None:
    patterns = [
        each for each in load_catalogue().patterns if each.domain != "subcarriers" and options.only in each.system
    ]
    named = [
        _is_named(
            f"{each.system} {each.sync.words.each[0][:20]}",
            each.system,
            signals_in(with_words(each, rng), options.snr, rng, model),
        )
        for each in patterns
    ]
    print(f"words: {sum(named)} of {len(named)} named")


def random(options: argparse.Namespace, rng: np.random.Generator, model: Model) -> None:
    modes = [
        (system, mode) for system, mode in load_catalogue().modes if has_random_form(mode) and options.only in system
    ]
    by_measurement, by_word = Counter(), Counter()
    for index in range(options.count):
        system, mode = modes[index % len(modes)]
        for claimed in {
            signal.system for signal in signals_in(random_data(mode, rng), rng.uniform(10, 35), rng, model)
        } - {None}:
            (by_measurement if claimed == system and mode.unique else by_word)[f"{system} as {claimed}"] += 1
    print(f"random: {by_word.total()} of {options.count} wrongly named {dict(by_word)}")
    print(f"  and {by_measurement.total()} by the measurements that they were made to have {dict(by_measurement)}")


def voices(options: argparse.Namespace, rng: np.random.Generator, model: Model) -> None:
    claims: Counter[str] = Counter()
    for index in range(count := options.count // 10):
        audio = speech(rng)
        forms = [
            Sent(modulators.fm(audio, rng.uniform(2000, 5000) / VOICE_RATE), VOICE_RATE, 12e3),
            Sent(modulators.am(0.9 * audio), VOICE_RATE, 6e3),
            Sent(audio, VOICE_RATE, 3e3),
        ]
        claims.update(
            {signal.system for signal in signals_in(forms[index % 3], rng.uniform(15, 40), rng, model)} - {None}
        )
    print(f"speech: {claims.total()} of {count} wrongly named {dict(claims)}")


PARTS = {"programs": programs, "words": words, "random": random, "speech": voices}

if __name__ == "__main__":
    gr.logging().set_default_level(gr.log_levels.err)  # DVB-T's vectors draw a warning about their size
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="the signals whose names hold this")
    parser.add_argument("--snr", type=float, default=20, help="in dB, for programs and words")
    parser.add_argument("--count", type=int, default=1000, help="of random signals; a tenth as many are speech")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments, np.random.default_rng(arguments.seed), load(arguments.model))
