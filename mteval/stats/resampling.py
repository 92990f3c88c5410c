"""Sums of per-segment statistics under resampling, as matrix products.

The draws depend only on the generator and the number of rows. Columns that are resampled together therefore
share their draws, and each gets the result that it would get alone.
"""

import math
from collections.abc import Iterator

import numpy as np

# Working in tiles keeps the weights in cache, so time is linear in the rows and memory is flat.
_TILE_ROWS = 2048
_TILE_DRAWS = 250


def subset_sums(statistics: np.ndarray, draws: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Sums over the rows that a fair coin picks: (rows, k) -> blocks of (some of the draws, k)."""
    tiles = _tiles(statistics)
    for count in _block_sizes(draws):
        sums = np.zeros((count, statistics.shape[1]))
        for tile in tiles:
            coins = np.frombuffer(rng.bytes(count * math.ceil(len(tile) / 8)), np.uint8).reshape(count, -1)
            sums += np.unpackbits(coins, axis=1, count=len(tile)).astype(tile.dtype) @ tile
        yield sums


def biased_subset_sums(
    statistics: np.ndarray, chances: np.ndarray, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """As `subset_sums`, but each row has its own chance of being picked."""
    tiles = [slice(start, start + _TILE_ROWS) for start in range(0, len(statistics), _TILE_ROWS)]
    for count in _block_sizes(draws):
        sums = np.zeros((count, statistics.shape[1]))
        for tile in tiles:
            sums += (rng.random((count, len(chances[tile]))) < chances[tile]) @ statistics[tile]
        yield sums


def bootstrap_sums(statistics: np.ndarray, draws: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Sums over rows drawn with replacement: (rows, k) -> blocks of (some of the draws, k)."""
    tiles = _tiles(statistics)
    shares = [len(tile) / len(statistics) for tile in tiles]
    for count in _block_sizes(draws):
        sums = np.zeros((count, statistics.shape[1]))
        # Dealing each draw's picks among the tiles, and then within each, is the ordinary bootstrap.
        for tile, dealt in zip(tiles, rng.multinomial(len(statistics), shares, size=count).T, strict=True):
            picks = np.repeat(np.arange(count) * len(tile), dealt)
            picks += rng.integers(len(tile), size=len(picks), dtype=np.int32)
            weights = np.bincount(picks, minlength=count * len(tile)).reshape(count, -1)
            sums += weights.astype(tile.dtype) @ tile
        yield sums


def sign_test(against: int, in_favour: int) -> float:
    """The chance that `against` or more of `against + in_favour` fair coins fall against."""
    coins = against + in_favour
    if against <= in_favour:
        return 1.0 - sign_test(in_favour + 1, against - 1) if against else 1.0
    # Each term of the tail is a simple multiple of the one before, and they only shrink.
    first = _log_choose(coins, against)
    heads = np.arange(against, coins)
    return math.exp(first - coins * math.log(2)) * (
        1 + float(np.cumprod((coins - heads) / (heads + 1)).sum())
    )


def rate_test(count: int, total: int, other_count: int, other_total: int) -> float:
    """Fisher's one-sided test: the chance of `count` or more in `total`, if both samples have one rate."""
    found, ways = count + other_count, _log_choose(total + other_total, count + other_count)
    terms = (
        _log_choose(total, k) + _log_choose(other_total, found - k)
        for k in range(count, min(found, total) + 1)
    )
    return min(1.0, sum(math.exp(term - ways) for term in terms))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _tiles(statistics: np.ndarray) -> list[np.ndarray]:
    tiles = (statistics[start : start + _TILE_ROWS] for start in range(0, len(statistics), _TILE_ROWS))
    return [tile.astype(np.float32 if _sums_exactly(tile) else float, copy=False) for tile in tiles]


def _sums_exactly(tile: np.ndarray) -> bool:
    """Single precision doubles the speed, and is exact while sums of whole numbers stay under 2**24."""
    most_picks = 2 * _TILE_ROWS
    return bool(max(tile.max(), -tile.min()) * most_picks < 2**24 and (tile == tile.astype(np.int16)).all())


def _block_sizes(draws: int) -> list[int]:
    return [min(_TILE_DRAWS, draws - start) for start in range(0, draws, _TILE_DRAWS)]
