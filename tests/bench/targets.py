"""Prints figures beside their targets."""


class Targets:
    def __init__(self) -> None:
        self._missed = False

    def report(self, name: str, figures: str, target: str = "", met: bool = True) -> None:
        verdict = f"  [{target}: {'ok' if met else 'MISS'}]" if target else ""
        print(f"{name:36} {figures}{verdict}", flush=True)
        self._missed = self._missed or not met

    @property
    def exit_code(self) -> int:
        return int(self._missed)
