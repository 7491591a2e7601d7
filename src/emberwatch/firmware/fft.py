"""Writes a real split-radix FFT as straight-line C. The compiler drops what no band needs."""

import math
from collections.abc import Iterator

# A value is the name of a C variable, perhaps after a minus sign, or ZERO. Signs and zeros are
# settled here, because IEEE 754 forbids the compiler to.
ZERO = "0"
Complex = tuple[str, str]


class Writer:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._statements: list[str] = []

    def powers(self, samples: list[str], size: int) -> Iterator[tuple[int, list[str], str]]:
        """Each bin, the assignments that it adds, and its power. `samples` are C expressions."""
        for bin, parts in self._transform(samples + [ZERO] * (size - len(samples))):
            squares = [f"{part} * {part}".replace("-", "") for part in parts if part != ZERO]
            statements, self._statements = self._statements, []
            yield bin, statements, " + ".join(squares) or ZERO

    def _transform(self, samples: list[str]) -> Iterator[tuple[int, Complex]]:
        """Bins 0 to n / 2, depth first, which keeps the fewest values waiting in registers."""
        n = len(samples)
        if n <= 2:
            first, second = (self._name(sample) for sample in [*samples, ZERO][:2])
            yield 0, (self._add(first, second), ZERO)
            yield 1, (self._add(first, _minus(second)), ZERO)
            return
        evens, after, before = (
            dict(self._transform(part))
            for part in (samples[::2], samples[1::4], samples[-1:] + samples[3:-1:4])
        )
        for k in range(n // 8 + 1):
            angle = 2 * math.pi * k / n
            (a, b), (c, d) = self._turn(after[k], -angle), self._turn(before[k], angle)
            sums = self._add(a, c), self._add(b, d)
            gaps = self._add(b, _minus(d)), self._add(c, _minus(a))
            bins = {  # At either end of the loop, two of these are the same bin.
                k: (evens[k], sums),
                n // 2 - k: (_conjugate(evens[k]), (_minus(sums[0]), sums[1])),
                n // 4 + k: (_conjugate(evens[n // 4 - k]), gaps),
                n // 4 - k: (evens[n // 4 - k], (_minus(gaps[0]), gaps[1])),
            }
            for bin, (even, odd) in bins.items():
                imaginary = self._add(even[1], odd[1]) if 0 < bin < n // 2 else ZERO
                yield bin, (self._add(even[0], odd[0]), imaginary)

    def _turn(self, value: Complex, angle: float) -> Complex:
        if not angle:
            return value
        (re, im), cosine, sine = value, math.cos(angle), math.sin(angle)
        return (
            self._add(self._scale(re, cosine), self._scale(im, -sine)),
            self._add(self._scale(im, cosine), self._scale(re, sine)),
        )

    def _scale(self, value: str, factor: float) -> str:
        if value == ZERO:
            return ZERO
        product = self._name(f"{abs(factor):.9f}f * {value.lstrip('-')}")
        return _minus(product) if (factor < 0) != value.startswith("-") else product

    def _add(self, a: str, b: str) -> str:
        if ZERO in (a, b):
            return a if b == ZERO else b
        a, b = sorted((a, b), key=lambda value: value.lstrip("-"))
        if a.startswith("-"):
            return _minus(self._add(_minus(a), _minus(b)))
        return self._name(f"{a} + {b}".replace("+ -", "- "))

    def _name(self, expression: str) -> str:
        if expression != ZERO and expression not in self._names:
            self._names[expression] = f"v{len(self._names)}"
            self._statements.append(f"{self._names[expression]} = {expression}")
        return self._names.get(expression, ZERO)


def _minus(value: str) -> str:
    return value if value == ZERO else f"-{value}".removeprefix("--")


def _conjugate(value: Complex) -> Complex:
    return value[0], _minus(value[1])
