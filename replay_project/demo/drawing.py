"""Draws the report's page and charts from its figures."""

from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from runreel.schema.values import Record

CHART_SIZE = (560, 360)
_PAGE_SIZE = (1120, 720)
# Pillow does not smooth the edges of shapes, so they are drawn large and scaled down.
_DRAWN_SCALE, _SAVED_SCALE = 3, 1.5
_PAPER, _CARD, _RULE = "#f3f5f9", "#ffffff", "#e2e7ef"
_INK, _MUTED, _NAVY, _MIST = "#14213d", "#66738c", "#12284c", "#a9bbd9"
_TEAL, _PALE_TEAL, _AMBER = "#12a4a0", "#d9f2f0", "#f5a623"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Sheet:
    def __init__(self, size: tuple[int, int], colour: str) -> None:
        self._size = size
        self._image = Image.new("RGB", (size[0] * _DRAWN_SCALE, size[1] * _DRAWN_SCALE), colour)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, box: Box, fill: str, radius: float = 0, outline: str | None = None) -> None:
        corners = [round(edge * _DRAWN_SCALE) for edge in (box.x, box.y, box.x + box.width, box.y + box.height)]
        self._pen.rounded_rectangle(corners, radius * _DRAWN_SCALE, fill, outline, _DRAWN_SCALE)

    def text(self, x: float, y: float, text: str, size: int, fill: str, anchor: str = "ls", bold: bool = False) -> None:
        font = ImageFont.load_default(size * _DRAWN_SCALE)
        weight = size / 16 if bold else 0
        self._pen.text((x * _DRAWN_SCALE, y * _DRAWN_SCALE), text, fill, font, anchor, stroke_width=weight)

    def line(self, points: list[tuple[float, float]], colour: str, width: int) -> None:
        self._pen.line(_scaled(points), colour, width * _DRAWN_SCALE, joint="curve")

    def area(self, points: list[tuple[float, float]], fill: str) -> None:
        self._pen.polygon(_scaled(points), fill)

    def card(self, box: Box, title: str) -> Box:
        """Returns the room under the title."""
        self.box(box, _CARD, 14, _RULE)
        self.text(box.x + 24, box.y + 38, title, 18, _INK, bold=True)
        return Box(box.x + 24, box.y + 62, box.width - 48, box.height - 84)

    def finished(self) -> Image.Image:
        width, height = (round(side * _SAVED_SCALE) for side in self._size)
        return self._image.resize((width, height), Image.Resampling.LANCZOS)


def _scaled(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return [(x * _DRAWN_SCALE, y * _DRAWN_SCALE) for x, y in points]


def page(report: Record, title: str) -> Image.Image:
    sheet = Sheet(_PAGE_SIZE, _PAPER)
    sheet.box(Box(0, 0, _PAGE_SIZE[0], 176), _NAVY)
    sheet.text(40, 64, title, 32, _CARD, bold=True)
    sheet.text(40, 94, "Weekly ride report", 17, _MIST)
    sheet.text(1080, 64, "Sample data", 15, _MIST, "rs")
    figures = {
        "Rides": f"{report['rides']:,}",
        "Average ride": f"{report['average']:.1f} min",
        "Past midnight": f"{report['past_midnight']} rides",
        "Busiest station": next(iter(report["by_station"])),
    }
    for index, (label, figure) in enumerate(figures.items()):
        x = 40 + index * 265
        sheet.box(Box(x, 122, 245, 108), _CARD, 14, _RULE)
        sheet.text(x + 24, 158, label, 15, _MUTED)
        sheet.text(x + 24, 202, figure, 29, _INK, bold=True)
    _columns(sheet, sheet.card(Box(40, 250, 510, 434), "Average ride, in minutes"), report["by_day"])
    _curve(sheet, sheet.card(Box(570, 250, 510, 202), "Rides by hour"), report["by_hour"])
    _ranking(sheet, sheet.card(Box(570, 472, 510, 212), "Rides by station"), report["by_station"])
    return sheet.finished()


def chart(report: Record, name: str) -> Image.Image:
    """Raises KeyError if the report has no such figures."""
    figures = report[name]
    sheet = Sheet(CHART_SIZE, _CARD)
    room = sheet.card(Box(0, 0, *CHART_SIZE), f"Rides {name.replace('_', ' ')}")
    (_curve if isinstance(figures, list) else _ranking)(sheet, room, figures)
    return sheet.finished()


def _columns(sheet: Sheet, room: Box, values: dict[str, float]) -> None:
    floor, step = room.y + room.height - 26, room.width / len(values)
    scale = (room.height - 60) / max(values.values())
    for level in range(0, int(max(values.values())) + 1, 5):
        sheet.line([(room.x, floor - level * scale), (room.x + room.width, floor - level * scale)], _RULE, 1)
    for index, (day, value) in enumerate(values.items()):
        middle, height = room.x + (index + 0.5) * step, max(value * scale, 1)
        sheet.box(Box(middle - 21, floor - height, 42, height), _AMBER if day in ("Fri", "Sat") else _TEAL, 7)
        sheet.text(
            middle, floor - height + 24, f"{value:.1f}", 14, _INK if day in ("Fri", "Sat") else _CARD, "ms", True
        )
        sheet.text(middle, floor + 24, day, 15, _MUTED, "ms")
    sheet.box(Box(room.x, room.y, 12, 12), _AMBER, 3)
    sheet.text(room.x + 20, room.y + 11, "Open past midnight", 14, _MUTED)


def _curve(sheet: Sheet, room: Box, values: list[int]) -> None:
    floor, step = room.y + room.height - 18, room.width / (len(values) - 1)
    scale = (room.height - 34) / max(values)
    points = [(room.x + hour * step, floor - value * scale) for hour, value in enumerate(values)]
    sheet.area([(room.x, floor), *points, (room.x + room.width, floor)], _PALE_TEAL)
    sheet.line(points, _TEAL, 3)
    x, y = points[values.index(max(values))]
    sheet.box(Box(x - 6, y - 6, 12, 12), _NAVY, 6, _CARD)
    sheet.text(x, y - 13, str(max(values)), 14, _INK, "ms", bold=True)
    for hour in range(3, len(values), 3):
        sheet.text(room.x + hour * step, floor + 21, f"{hour:02}:00", 13, _MUTED, "ms")


def _ranking(sheet: Sheet, room: Box, values: dict[str, int]) -> None:
    step, longest = room.height / len(values), room.width - 175
    thickness = step * 0.46
    for index, (name, value) in enumerate(values.items()):
        middle, length = room.y + (index + 0.5) * step, longest * value / max(values.values())
        sheet.text(room.x, middle, name, 15, _INK, "lm")
        sheet.box(Box(room.x + 130, middle - thickness / 2, length, thickness), _TEAL if index else _NAVY, 5)
        sheet.text(room.x + 140 + length, middle, str(value), 14, _MUTED, "lm")
