"""Measurements. Each runs as `python -m benchmarks.NAME`, and writes JSON under `results/`."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
