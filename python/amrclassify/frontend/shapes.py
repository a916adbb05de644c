"""What can be measured of a region and between regions: strength, centre, symmetry, and changing together."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from amrclassify.frontend.regions import Region

_MOST_REGIONS = 64
_FAINTEST = 1e-5  # of the strongest region's power
_SIDELOBE = 0.1  # of its main lobe's power
_ASYMMETRY = 0.3  # the share of a lobe that its mirror image lacks
_STEADY = 0.01  # of the peak amplitude; smaller changes say nothing
_SKIRT = 0.25  # square pulses give 0.07 times their power and width, over the squared distance


@dataclass(frozen=True, eq=False)
class Shape:
    region: Region
    excess: np.ndarray  # power above the floor, per bin
    strength: float  # the sum of that
    centre: float  # bin
    tone: int | None  # the bin that holds much of its power, if one does

    @cached_property
    def width(self) -> float:
        """Of a rectangle that is as concentrated, once any carrier has been cut down."""
        body = np.minimum(self.excess, np.sort(self.excess)[-min(5, len(self.excess))])
        return float(body.sum() ** 2 / (body @ body))

    def is_among(self, centres: list[float]) -> bool:
        return any(abs(centre - self.centre) < self.width / 2 for centre in centres)

    def touches(self, span: Region) -> bool:
        return self.region.low < span.high and span.low < self.region.high


def strongest_first(regions: list[Region], mean: np.ndarray) -> list[Shape]:
    shapes = []
    for region in regions:
        excess = np.maximum(mean[region.bins] - region.floor, 1e-3 * region.floor)
        strength, peak = float(excess.sum()), int(excess.argmax())
        centre = region.low + float(np.arange(region.width) @ excess) / strength
        tone = region.low + peak if excess[peak] > strength / 4 else None
        shapes.append(Shape(region, excess, strength, centre, tone))
    shapes.sort(key=lambda shape: -shape.strength)
    return [shape for shape in shapes[:_MOST_REGIONS] if shape.strength > _FAINTEST * shapes[0].strength]


def merged(regions: list[Region]) -> list[Region]:
    """One region for each run of overlapping ones."""
    joined: list[Region] = []
    for region in sorted(regions, key=lambda region: region.low):
        if joined and region.low < joined[-1].high:
            joined[-1] = spanning(joined[-1], region)
        else:
            joined.append(region)
    return joined


def spanning(one: Region, other: Region) -> Region:
    return replace(one, low=min(one.low, other.low), high=max(one.high, other.high), flat=False, line=False)


def mirror_image(mean: np.ndarray, bins: np.ndarray, centre: float) -> np.ndarray:
    """The spectrum at `bins`, reflected about `centre`."""
    return mean[(round(2 * centre) - bins) % len(mean)]


def is_symmetric(shapes: list[Shape], mean: np.ndarray) -> bool:
    """Nearly every modulation has a symmetric spectrum, and strangers side by side seldom do."""
    bins = [np.arange(shape.region.low, shape.region.high) for shape in shapes]
    every = np.concatenate(bins)
    centre = float(every @ mean[every] / mean[every].sum())
    # A line may fall one bin to either side of its image.
    images = (np.maximum.reduce([mirror_image(mean, own + step, centre) for step in (-1, 0, 1)]) for own in bins)
    lacking = (
        np.maximum(mean[own] - image, 0).sum() / mean[own].sum() for own, image in zip(bins, images, strict=True)
    )
    return bool(max(lacking) < _ASYMMETRY)


def without_sidelobes(shapes: list[Shape], mean: np.ndarray) -> list[Shape]:
    """Takes and gives the strongest first."""
    mains: list[Shape] = []
    for shape in shapes:
        if not any(_is_sidelobe(shape, main, mean) for main in mains):
            mains.append(shape)
    return mains


def _is_sidelobe(shape: Shape, main: Shape, mean: np.ndarray) -> bool:
    """A sidelobe lies under the skirt of square pulses, and is matched on the main lobe's other side."""
    if shape.strength > _SIDELOBE * main.strength:
        return False
    region, size = shape.region, len(mean)
    distance = (shape.centre - main.centre + size / 2) % size - size / 2
    # Sampled pulses alias, which raises the far skirt.
    reach = size / np.pi * np.sin(np.pi * distance / size)
    level = shape.strength / max(shape.width, min(region.width, 8))
    opposite = np.maximum(mirror_image(mean, np.arange(region.low, region.high), main.centre) - region.floor, 0)
    match, height = opposite.sum() / shape.strength, level * reach**2 / (_SKIRT * main.strength * main.width)
    is_own_image = size / 2 - abs(distance) < region.width / 2
    if not is_own_image and 0.5 < match < 2 and np.minimum(1.5 * opposite, shape.excess).sum() > shape.strength / 2:
        return bool(height < 2 or shape.tone or (0.8 < match < 1.25 and shape.strength < 0.02 * main.strength))
    if height > 1 or match < 0.3:
        return False
    # Another signal covers the other side. The skirt must then be unbroken up to here.
    near_edge = 1 - 0.75 * shape.width / max(abs(distance), 1)
    inner = np.rint(main.centre + distance * np.linspace(min(0.5, near_edge), near_edge, 17)).astype(int)
    skirt = np.minimum(mean[inner % size], mirror_image(mean, inner, main.centre)) - region.floor
    return bool(near_edge > 0.3 and np.sort(skirt)[8] > 0.3 * level)


def series_of(shapes: list[Shape], power: np.ndarray) -> np.ndarray:
    """Each one's power in each frame, as a share of its peak."""
    series = np.stack([power[:, shape.region.bins].sum(1, np.float64) for shape in shapes])
    return series / series.max(1, keepdims=True)


def dependence(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of rows, the correlation of their changes, and that of their levels."""
    frames = series.shape[1]
    if frames < 8:
        return np.zeros((len(series), len(series))), np.zeros((len(series), len(series)))
    amplitudes = np.sqrt(series)
    changes = np.diff(amplitudes)
    # Strangers may start or stop together by chance, so the few largest changes count no more than the rest.
    limit = np.sort(np.abs(changes))[:, -min(8, frames // 2), None]
    return _correlation(np.clip(changes, -limit, limit)), _correlation(amplitudes)


def _correlation(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(1, keepdims=True)
    # Steady signals would otherwise correlate through the little that leaks from one into the other.
    centred /= np.sqrt(np.square(centred).sum(1, keepdims=True) + _STEADY**2 * rows.shape[1])
    return centred @ centred.T
