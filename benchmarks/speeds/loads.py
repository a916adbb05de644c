"""The default model on bands that are busy, empty, crowded or full of short bursts."""

from functools import partial

from speeds import bands
from speeds.interfaces import in_command, in_flowgraph, in_python
from speeds.measure import Figures, Settings, in_new_process, memory, print_markdown
from speeds.predict import awn_speed

_CROWDS = 100, 1000


def time_busy(settings: Settings) -> Figures:
    figures, rows = {}, []
    for name in bands.busy_names(settings):
        band = bands.busy(settings, name)
        before, (speed, signals), after = awn_speed(settings), in_python(band), awn_speed(settings)
        against_awn = 2 * speed / (before + after) if before and after else None
        in_block, command = in_flowgraph(band, band.length), band.length / in_command(band)[0] / 1e6
        rows.append([f"`{name}`", band.sample_rate / 1e6, signals, speed, against_awn, in_block, command])
        figures[f"{name} in Python"], figures[f"{name} in a flowgraph"] = speed, in_block * 1e6 / band.sample_rate
        figures |= {f"{name} against AWN": against_awn} if against_awn else {}
    header = ["Band", "Its rate", "Signals reported", "Python, one core", "Times AWN on every window"]
    print_markdown("Busy bands, MS/s", [*header, "Flowgraph, two cores", "Command with its start-up, one core"], rows)
    return figures


def time_quiet(settings: Settings) -> Figures:
    figures, rows = {}, []
    for rate in (bands.RTL_SDR, 20e6):
        band = bands.empty(settings, rate)
        figures[f"empty at {rate / 1e6:g}"] = speed = in_python(band)[0]
        rows.append(["Empty", rate / 1e6, speed, in_flowgraph(band, band.length)])
    for rate in (bands.RTL_SDR, 61.44e6):
        band = bands.one_signal(settings, rate)
        figures[f"one signal at {rate / 1e6:g}"] = speed = in_flowgraph(band, int(1.5e8 * settings.scale))
        rows.append(["One signal, 1% wide", f"{rate / 1e6:g}", in_python(band)[0], speed])
    print_markdown("Quiet bands, MS/s", ["Band", "Its rate", "Python, one core", "Flowgraph, two cores"], rows)
    return figures


def time_crowd(settings: Settings) -> Figures:
    rows = [[count, *in_new_process(partial(_crowd, bands.crowd(settings, count)))] for count in _CROWDS]
    header = ["Signals on at once", "Signals reported", "Seconds for each second", "Peak memory, MB"]
    print_markdown("A crowd at 20 MS/s, Python, one core", header, rows)
    return {"crowd's time": rows[1][2] / rows[0][2], "crowd's memory": rows[1][3]}


def time_bursts(settings: Settings) -> Figures:
    band = bands.mode_s(settings)
    (speed, signals), in_block = in_python(band), in_flowgraph(band, band.length)
    header = ["Signals reported", "Python, one core", "Flowgraph, two cores"]
    print_markdown("2,000 ADS-B bursts a second at 2 MS/s, MS/s", header, [[signals, speed, in_block]])
    return {"bursts": min(speed, in_block) * 1e6 / band.sample_rate}


def _crowd(band: bands.Band) -> tuple[int, float, float]:
    speed, signals = in_python(band)
    return signals, band.sample_rate / speed / 1e6, memory("VmHWM") / 1e6
