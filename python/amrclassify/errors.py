"""The exception tree. Each message is one line that names the cause and the cure."""

NUMBA_CACHE_CURE = "set NUMBA_CACHE_DIR to a folder that you may write"
NO_NUMBA_CACHE = "Numba has no folder for its compiled code, so every start compiles it again"


class AmrError(Exception):
    """Base of every error that a user can put right."""


class InputError(AmrError, ValueError):
    """Samples, a recording or a setting cannot be used."""


class ModelError(AmrError, ValueError):
    """A model is unknown, or its file cannot be loaded."""


class DeviceError(AmrError, ValueError):
    """The compute device is unknown or absent."""


def brief(cause: object) -> str:
    """Another library's message, or a file's value, cut to fit in one of ours."""
    return " ".join(str(cause).split())[:120]


def naming(source: object, error: Exception) -> str:
    """The error's message, led by the file that it is about."""
    return str(error) if str(error).startswith(str(source)) else f"{source}: {error}"


def printable(text: str) -> str:
    """With control characters spelled out, so that a file's name or a label cannot steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
