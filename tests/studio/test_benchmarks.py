import subprocess
import sys
from pathlib import Path

from programs import need
from studio.levels import FAR, write_town

CHECKOUT = Path(__file__).parents[2]


def test_the_table_holds_every_way_to_see_far(tmp_path):
    need(str(CHECKOUT / "node_modules" / ".bin" / "gltfpack"))
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks", write_town(tmp_path / "town.glb")]
    command += ["--distance", str(FAR), "--views", "1", "--only", "horizon"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    rows = [line.split("|")[2:-1] for line in done.stdout.splitlines() if line.count("|") == 8]
    short, raised, second_camera, by_count, by_error, ours = (
        {"triangles": int(row[1].replace(",", "")), "px": float(row[4].replace(",", ""))}
        for row in rows[-6:]
    )
    assert short["px"] > 10 and raised["px"] == 0 and second_camera["px"] < 0.01
    assert 0 < ours["triangles"] < raised["triangles"] <= second_camera["triangles"]
    assert by_count["triangles"] <= 1.1 * ours["triangles"] and by_error["px"] <= ours["px"]
    assert "peak memory" in done.stdout and "OpenGL" in done.stdout
