"""Removes mains hum from a many-channel recording, which it makes up, and plots before and after.

Each channel is noise with a 10 Hz rhythm, as in an EEG, and picks up the mains and two of its
harmonics with a strength and phase of its own. SciPy designs the notches, and upsweep runs them.
"""

import argparse
import sys
import time

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from upsweep import signal

Samples = NDArray[np.float64]  # a row for each channel, in microvolts

RATE = 1000  # samples a second
HARMONICS = (1, 3, 5)


def recording(channels: int, seconds: int, mains: float) -> tuple[Samples, Samples]:
    """The signal, and the same with hum."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(channels, seconds * RATE))
    rhythm = scipy.signal.butter(2, [9, 11], "bandpass", fs=RATE, output="sos")
    clean = signal.lfilter([2.0], [1, -0.98], noise) + 200 * signal.sosfilt(rhythm, noise)
    angles = 2 * np.pi * mains * np.arange(seconds * RATE) / RATE
    hum = sum(
        rng.uniform(30, 90, (channels, 1))
        / k
        * np.sin(k * angles + rng.uniform(0, 7, (channels, 1)))
        for k in HARMONICS
    )
    return clean, clean + hum


def without_hum(recorded: Samples, mains: float) -> Samples:
    """A notch 1 Hz wide at each harmonic, run both ways so that no wave is shifted."""
    notches = [np.hstack(scipy.signal.iirnotch(k * mains, k * mains, fs=RATE)) for k in HARMONICS]
    return signal.sosfiltfilt(notches, recorded)


def plot(recorded: Samples, filtered: Samples, path: str) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(
        2, 2, sharex="col", sharey="col", figsize=(9, 5), layout="constrained"
    )
    shown = np.arange(RATE) + recorded.shape[1] // 2
    for (traces, spectrum), samples, title in zip(
        axes, (recorded, filtered), ("Before", "After"), strict=True
    ):
        for k, channel in enumerate(samples[:4]):
            traces.plot(shown / RATE, channel[shown] + 250 * k, linewidth=0.6)
        traces.set(title=f"{title}: the first channels", ylabel="µV, offset")
        frequencies, power = scipy.signal.welch(samples, RATE, nperseg=2 * RATE)
        spectrum.semilogy(frequencies, power.mean(axis=0), linewidth=0.8)
        spectrum.set(title=f"{title}: mean of all channels", ylabel="µV² / Hz")
    axes[1, 0].set_xlabel("Seconds")
    axes[1, 1].set_xlabel("Hz")
    figure.savefig(path)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", nargs="?", help="an image to write, such as hum.png")
    parser.add_argument("--channels", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--mains", type=float, choices=(50, 60), default=50, help="in Hz")
    options = parser.parse_args(arguments)
    if options.channels < 1 or options.seconds < 2:
        parser.error("the recording needs at least one channel and two seconds")
    clean, recorded = recording(options.channels, options.seconds, options.mains)
    start = time.perf_counter()
    filtered = without_hum(recorded, options.mains)
    print(f"Filtered {recorded.size:,} samples in {1000 * (time.perf_counter() - start):.0f} ms.")
    before, after = ((each - clean).std() for each in (recorded, filtered))
    print(f"Distance from the true signal: {before:.1f} uV before, {after:.1f} uV after.")
    if options.plot:
        try:
            plot(recorded, filtered, options.plot)
        except (OSError, ValueError) as error:
            sys.exit(f"{options.plot}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
