"""Packs the folders that a release has written into a sample, and unpacks a sample in another place.

A sample is what the release wrote, with three differences:

- What depends on the machine is a placeholder, such as `@ROOT@`, in files and in their names.
- A name that starts with a dot starts with `dot-`, so that git neither ignores nor obeys it.
- What git does not keep is in `manifest.json`: modes, times and empty folders. It has each file's digest too.
"""

import json
import os
import re
from hashlib import sha256
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")
MANIFEST = "manifest.json"


def placeholders(root, backend_url, model_url):
    """Return the value of each placeholder. The hashes are the released ones, and must not come from today's code."""
    shop = root / "shop"
    return {
        "@ROOT@": str(root),
        "@BACKEND@": backend_url,
        "@MODEL@": model_url,
        "@BACKEND_HASH@": digest(backend_url.encode())[:16],
        "@AGENT_HASH@": digest(f"{shop}/agent.py:agent".encode())[:16],
        "@PROGRAM_HASH@": digest(f"Strands agent in {shop}".encode())[:16],
        "@SHOP_HASH@": digest(bytes(shop))[:12],
    }


def digest(data):
    return sha256(data).hexdigest()


def pack(root, paths, sample, values):
    sample.mkdir()
    swaps = {value: placeholder for placeholder, value in values.items()}
    manifest = {}
    for path in sorted(paths):
        name = _swapped(bytes(path.relative_to(root)), swaps).decode()
        name = re.sub(r"(^|/)\.", r"\1dot-", name)
        status = path.stat()
        manifest[name] = {"mode": f"{status.st_mode & 0o777:o}", "time": status.st_mtime}
        if path.is_file():
            data = _swapped(path.read_bytes(), swaps)
            (sample / name).parent.mkdir(parents=True, exist_ok=True)
            (sample / name).write_bytes(data)
            manifest[name]["sha256"] = digest(data)
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in manifest.items()]
    (sample / MANIFEST).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def unpack(sample, root, values):
    for name, entry in manifest_of(sample).items():
        real_name = re.sub(r"(^|/)dot-", r"\1.", name)
        path = root / _swapped(real_name.encode(), values).decode()
        if "sha256" in entry:
            path.write_bytes(_swapped((sample / name).read_bytes(), values))
        else:
            path.mkdir()
        path.chmod(int(entry["mode"], 8))
        os.utime(path, (entry["time"], entry["time"]))


def manifest_of(sample):
    return json.loads((sample / MANIFEST).read_text(encoding="utf-8"))


def _swapped(data, swaps):
    for old, new in swaps.items():
        data = data.replace(old.encode(), new.encode())
    return data
