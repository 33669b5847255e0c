"""A small inline-SVG chart. Colours come from the page's style, so it follows light and dark."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from .markup import Html, tag
from .text import number

WIDTH, HEIGHT = 480, 230
LEFT, RIGHT, TOP, BOTTOM = 56, 22, 20, 42


def round_ticks(low: float, high: float) -> list[float]:
    """About five round values that span the range."""
    span = (high - low) or abs(high) or 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 5.5)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


class Plot:
    """The x axis runs from its first tick to its last, and the y axis from zero."""

    def __init__(
        self, x_title: str, x_ticks: Sequence[float], y_max: float, x_label: Callable[[float], str] = number
    ) -> None:
        y_ticks = round_ticks(0, y_max * 1.04)
        self._x_min, self._x_max, self._y_max = x_ticks[0], x_ticks[-1], y_ticks[-1]
        self._marks = 0
        self._shapes = [_text(x_title, (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4, "middle")]
        for tick in y_ticks:
            y = self._y(tick)
            self._shapes += [
                tag("line.grid", x1=LEFT, x2=WIDTH - RIGHT, y1=y, y2=y),
                _text(number(tick), LEFT - 8, y + 4, "end"),
            ]
        self._shapes += [_text(x_label(tick), self._x(tick), HEIGHT - BOTTOM + 17, "middle") for tick in x_ticks]

    def bar(self, left: float, right: float, height: float, hint: str) -> None:
        x, y = self._x(left), self._y(height)
        width, tall = round(max(self._x(right) - x - 1, 1), 1), round(self._y(0) - y, 1)
        self._shapes.append(tag("rect.bar", tag("title", hint), x=x, y=y, width=width, height=tall))

    def line(self, points: Sequence[tuple[float, float]], style: str = "series") -> None:
        path = " ".join(f"{self._x(x)},{self._y(y)}" for x, y in points)
        self._shapes.append(tag(f"polyline.{style}", points=path))

    def dot(self, x: float, y: float, hint: str, style: str = "dot") -> None:
        self._shapes.append(tag(f"circle.{style}", tag("title", hint), cx=self._x(x), cy=self._y(y), r=3.5))

    def level(self, value: float, label: str) -> None:
        """A limit on the y axis, if it lies in view."""
        if 0 < value <= self._y_max:
            y = self._y(value)
            self._shapes += [
                tag("line.limit", x1=LEFT, x2=WIDTH - RIGHT, y1=y, y2=y),
                _text(label, LEFT + 4, y - 5, "start", "text.limit"),
            ]

    def mark(self, value: float, label: str, style: str = "mark") -> None:
        """A value on the x axis, if it lies in view. Each label takes a line of its own."""
        if self._x_min <= value <= self._x_max:
            x, top = self._x(value), TOP - 8 + 14 * self._marks
            anchor, shift = ("end", -5) if x > WIDTH * 0.7 else ("start", 5)
            self._marks += 1
            self._shapes += [
                tag(f"line.{style}", x1=x, x2=x, y1=top - 8, y2=self._y(0)),
                _text(label, x + shift, top, anchor, f"text.{style}"),
            ]

    def figure(self, title: str, caption: str) -> Html:
        drawing = tag("svg", *self._shapes, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=title)
        return tag("figure", tag("figcaption", tag("b", title), " ", tag("span.soft", caption)), drawing)

    def _x(self, value: float) -> float:
        share = (value - self._x_min) / (self._x_max - self._x_min) if self._x_max > self._x_min else 0.5
        return round(LEFT + share * (WIDTH - LEFT - RIGHT), 1)

    def _y(self, value: float) -> float:
        return round(HEIGHT - BOTTOM - value / self._y_max * (HEIGHT - TOP - BOTTOM), 1)


def _text(content: str, x: float, y: float, anchor: str, name: str = "text") -> Html:
    return tag(name, content, x=round(x, 1), y=round(y, 1), text_anchor=anchor)
