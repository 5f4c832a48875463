"""A system time that a test can step, for the programs that it starts."""

import subprocess
from pathlib import Path

DAY = 24 * 3600


class SteppedClock:
    def __init__(self, folder: Path) -> None:
        library, self._offset = folder / "stepped_clock.so", folder / "offset"
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        self.variables = f"CLOCK_STEP={self._offset}", f"LD_PRELOAD={library}"
        self.step_to(0)

    def step_to(self, seconds_ahead: int) -> None:
        (staged := self._offset.with_suffix(".next")).write_text(str(seconds_ahead))
        staged.replace(self._offset)
