"""The operator under load, beside a plain client and any other operator. Each has a new API server with no node."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.burst import REST_SECONDS, Figures
from bench.report import Checklist
from e2e.harness.paths import ROOT, binary

BURST = 5000
TARGET_PER_MINUTE = 3000
TARGET_RATIO = 1.5
TARGET_IDLE_MS = 50
TARGET_MIB = 150


@dataclass(frozen=True)
class Peer:
    """Another operator: the command that runs it from KUBECONFIG, its definitions, and how long it is given."""

    command: str
    crds: Path
    seconds: float


def turn(contender: str, **settings: object) -> Figures:
    command = [sys.executable, "-m", "bench.burst", json.dumps({"contender": contender, **settings})]
    done = subprocess.run([ROOT / "e2e/apiserver", *command], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    figures: Figures = json.loads(done.stdout.splitlines()[-1])
    return figures


def measure(profile: str, size: int) -> Checklist:
    """Gives the operator and a plain client the same burst."""
    operator = str(binary("firesteel-operator", profile))
    plain, ours = (turn(contender, binary=operator, size=size) for contender in ("plain", "firesteel"))
    rate, ratio = size / ours["last_pod"] * 60, ours["last_write"] / plain["last_write"]
    idle, memory, at_rest = ours["idle"] * 1000, ours["memory"] / 2**20, ours["writes_at_rest"]

    report = Checklist(f"A burst of {size:,} applications")
    report.add("Driver pods a minute", f"{rate:,.0f}", f"{TARGET_PER_MINUTE:,} or more", met=rate >= TARGET_PER_MINUTE)
    for name, figures in [("Firesteel", ours), ("Plain client", plain)]:
        report.add(f"{name}: until the last pod", f"{figures['last_pod']:.1f} s")
        report.add(f"{name}: until the last write", f"{figures['last_write']:.1f} s")
        report.add(f"{name}: writes, the applications included", f"{sum(figures['writes'].values()):,}")
        report.add(f"{name}: processor time", f"{figures['cpu']:.1f} s")
    report.add("Time beside the plain client's", f"{ratio:.2f}x", f"at most {TARGET_RATIO}x", met=ratio <= TARGET_RATIO)
    report.add("Idle median", f"{idle:.1f} ms", f"under {TARGET_IDLE_MS} ms", met=idle < TARGET_IDLE_MS)
    label = f"Peak memory with {ours['applications']:,} applications"
    report.add(label, f"{memory:.0f} MiB", f"under {TARGET_MIB} MiB", met=memory < TARGET_MIB)
    report.add(f"Writes in {2 * REST_SECONDS} s at rest and a restart", str(at_rest), "none", met=at_rest == 0)
    return report


def measure_peer(size: int, peer: Peer | None) -> Checklist:
    if not peer:
        raise ValueError("this part needs --peer-command")
    theirs = turn("peer", command=peer.command, crds=str(peer.crds.resolve()), size=size, seconds=peer.seconds)
    report = Checklist("The same burst on another operator")
    report.add(f"Driver pods in {theirs['seconds']:.0f} s", f"{theirs['pods']:,}")
    report.add("Driver pods a minute", f"{theirs['pods'] / theirs['seconds'] * 60:,.0f}")
    report.add("Idle median", f"{theirs['idle'] * 1000:,.0f} ms")
    return report
