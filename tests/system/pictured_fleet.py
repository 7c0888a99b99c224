"""A simulated fleet with known faults, as CSV for `import`. The README's picture is of it."""

import csv
import math
import random

from harness import GIB, KIB, MIB, bws

from bwsurvey.plots import host_map

SCRIPT = "<script>alert(1)</script>"
COLUMNS = "host,device,access,working_set_bytes,bandwidth_bytes_per_s,level,latency_ns,model,"
COLUMNS += "size_class,kernel_id,status"
DOMAINS, GPUS = 4, 2
# working set, level, GB/s, ns
CACHED = [(32 * KIB, "L1", 2400, 1.2), (512 * KIB, "L2", 1100, 4), (16 * MIB, "L3", 420, 14)]
MEMORY = {"copy": 92, "read": 108, "write": 56}
PATTERNS = {"read+stride=64": 14, "read+stride=4096": 2.1, "read+random": 1.3, "read+threads=1": 21}
PATTERNS |= {"read+threads=4": 74}
GPU = {"copy": 2600, "read": 2900, "copy+sync=cube": 2100, "copy+sync=plane": 2450}
GPU |= {"read+l2=0.2": 3300, "read+l2=1": 2500}


def cpu_probes(domain):
    """access, working set, level, GB/s, ns"""
    for size, level, rate, latency in CACHED:
        yield from ((access, size, level, rate * r / 108, "") for access, r in MEMORY.items())
        yield "read+chase", size, level, 8 / latency, latency
    yield from ((access, GIB, "memory", rate, "") for access, rate in (MEMORY | PATTERNS).items())
    yield "read+chase", GIB, "memory", 0.08, 100
    for other in set(range(DOMAINS)) - {domain}:
        near = other // 2 == domain // 2
        yield f"read+memory=numa{other}", GIB, "memory", 96 if near else 41, ""
        yield f"read+chase+memory=numa{other}", GIB, "memory", 0.05, 115 if near else 205


def gpu_probes(gpu):
    yield from ((access, GIB, "memory", rate, "") for access, rate in GPU.items())
    for kind in ("read", "write"):
        yield f"{kind}+memory=host", GIB, "link", 55, ""
        yield f"{kind}+memory=gpu{1 - gpu}", GIB, "link", 370, ""


def make_fleet(path, names, shares, seed=1, kernel="k1", gpu_hosts=6, corrupt=()):
    """`shares` gives the part of its memory's speed that a (host, device) keeps."""
    draw = random.Random(seed)
    table = path.with_suffix(".csv")
    with table.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(COLUMNS.split(","))
        for place, host in enumerate(names):
            devices = [(f"numa{n}", "Simulated CPU", cpu_probes(n)) for n in range(DOMAINS)]
            if place < gpu_hosts:
                devices += [(f"gpu{n}", "Simulated GPU", gpu_probes(n)) for n in range(GPUS)]
            for device, model, probes in devices:
                for access, size, level, rate, latency in probes:
                    share = shares.get((host, device), 1) if size == GIB else 1
                    figure, status = 1e9 * rate * share * draw.gauss(1, 0.007), "ok"
                    if (host, device, access, size) in corrupt:
                        figure, status = "", "corrupt"
                    named = "default" if size == GIB else level
                    probe = [host, device, access, size, figure, level, latency]
                    out.writerow([*probe, model, named, kernel, status])
    bws("import", "-o", path, table)
    return path


def faulty_fleet(path, hosts=120, extra=()):
    """A slow rack of 12, a lost channel, a slow GPU and a corrupt read."""
    shares = {(f"cn{n}", f"numa{d}"): 0.88 for n in range(49, 61) for d in range(DOMAINS)}
    shares |= {("cn17", "numa2"): 0.67, ("cn3", "gpu1"): 0.8}
    shares |= {(name, "numa0"): 0.75 for name in extra}
    names = [f"cn{n}" for n in range(1, hosts + 1)] + list(extra)
    return make_fleet(path, names, shares, corrupt=[("cn99", "numa1", "read", GIB)])


def on_map(figure, name, device, nth=0):
    """What the heat map shows below a name, in the nth row of that name there: a state's verdict,
    or a loss in per cent, or None."""
    (axes,) = figure.axes
    x, top = next(text.get_position() for text in axes.texts if text.get_text() == name)
    places = [text.get_position()[1] for text in axes.texts if text.get_text() == device]
    at = round([y for y in places if y > top][nth]), round(x)
    loss, state = (float(image.get_array().filled(math.nan)[at]) for image in axes.images)
    if not math.isnan(state):
        return list(host_map.STATES)[int(state)]
    return None if math.isnan(loss) else loss
