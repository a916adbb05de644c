"""A Result's measurements in words, for tables and displays."""

from amrclassify.result import Result


def measurements_in_words(result: Result) -> dict[str, str]:
    """From a short name to a figure with its unit, for what is known beside the frequency, width, rate and SNR."""
    return {} if result.power_dbfs is None else {"power": f"{result.power_dbfs:.0f} dBFS"}
