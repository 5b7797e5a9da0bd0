"""Which trials make up a simulation."""

from collections.abc import Iterator

from smpi import MODELS, Trial

KIB, MIB = 1 << 10, 1 << 20

ELEMENTWISE = ("broadcast", "reduce", "allreduce", "scan", "exclusive_scan")
BLOCKWISE = ("allgather", "alltoall", "scatter", "gather", "reduce_scatter")
COLLECTIVES = ("barrier", *ELEMENTWISE, *BLOCKWISE)
SPLIT_SCANS = ("split_scan_double", "split_scan_int64")
WORKS = (*COLLECTIVES, *SPLIT_SCANS, "compositing")
SCHEDULES = ("gmpl", "binary-swap", "radix-k", "direct-send")

# Powers of two, primes just under them, where pairing off ranks costs the most, and 3 x 5 x 7.
RANKS = (16, 31, 105, 256, 509, 1024)

# A picture of 1024 x 512 pixels. A rank's part of a split scan is no whole number of tiles, so
# that ranks must borrow elements.
PICTURE_BYTES = 2 * MIB
PART_BYTES = 8 * 100_003

# Past this, a trial in which every rank sends to every other is slow to simulate; past the second,
# one in which it does so at once.
MOST_RANKS_FOR_ALL_PAIRS, MOST_RANKS_FOR_ALL_AT_ONCE = 128, 32


def sizes_of(work: str, ranks: int) -> tuple[int, ...]:
    """Bytes in one block. Left out are those at which a model sends some ranks^2 messages on many
    ranks, or holds gigabytes."""
    if work == "reduce" and ranks > MOST_RANKS_FOR_ALL_PAIRS:
        return (8, KIB, 32 * KIB)
    if work in ELEMENTWISE:
        return (8, KIB, 32 * KIB, MIB)
    if work not in BLOCKWISE:
        return {"barrier": (0,), "compositing": (PICTURE_BYTES,)}.get(work, (PART_BYTES,))
    if ranks <= MOST_RANKS_FOR_ALL_AT_ONCE:
        # SimGrid 3.32's MPICH model refuses an alltoall of 32 KiB or more on an odd count.
        return (8, 256, 4 * KIB, 16 * KIB if work == "alltoall" and ranks % 2 else 64 * KIB)
    if work == "alltoall":
        return (8, 128)
    if ranks <= MOST_RANKS_FOR_ALL_PAIRS or work in ("scatter", "gather"):
        return (8, 256, 4 * KIB)
    if work == "allgather" and ranks.bit_count() > 1:
        return (8, 128)
    return (8, 256)


def entrants_of(work: str, ranks: int) -> tuple[str, ...]:
    if work in COLLECTIVES:
        return ("auto", *MODELS)
    if work in SPLIT_SCANS:
        return ("auto",)
    if ranks <= MOST_RANKS_FOR_ALL_AT_ONCE:
        return SCHEDULES
    # On a prime count, every schedule but binary swap is one group of all the ranks.
    largest_prime = max(
        n for n in range(2, ranks + 1) if ranks % n == 0 and all(n % k for k in range(2, n))
    )
    return SCHEDULES[:3] if largest_prime <= MOST_RANKS_FOR_ALL_AT_ONCE else ()


def trials_of(work: str, ranks: int, sizes: list[int] | None, more: list[str]) -> Iterator[Trial]:
    """`sizes` replaces a collective's usual ones, and `more` adds to its entrants."""
    free = work in COLLECTIVES and work != "barrier"
    for size in sizes if sizes and free else sizes_of(work, ranks):
        for entrant in (*entrants_of(work, ranks), *more):
            yield Trial(ranks, work, size, entrant)
