"""Threads, workers, progress and the SIMD level: what every analysis runs on."""

from locusnet.runtime.jobs import (
    Job,
    block_store,
    default_client,
    on_progress,
    random_stream,
    setting,
    simd_level,
    thread_count,
)

__all__ = [
    "Job",
    "block_store",
    "default_client",
    "on_progress",
    "random_stream",
    "setting",
    "simd_level",
    "thread_count",
]
