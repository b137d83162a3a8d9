"""Places the canvas's shapes. Positions are percentages of their bounding box, so it scales with no script."""

from events_app.reading.canvas import Canvas
from events_app.reading.replay import Replay
from events_app.rendering.media import media_of
from runreel.schema.values import Record, as_number, as_text, first_of

_MOST_SHAPES = 300
_DEFAULT_SIDE = 512
_GAP = 32
_STATES = {
    "pending": "pending",
    "generating": "generating",
    "loading": "generating",
    "failed": "failed",
    "error": "failed",
}


def lay_out(replay: Replay, canvas: Canvas) -> Record:
    shapes = [
        _shape(replay, shape, canvas.artifacts.get(as_text(shape.get("artifactId")), {})) for shape in canvas.shapes
    ]
    # An artifact that no snapshot has placed yet goes in a row underneath.
    placed = {as_text(shape.get("artifactId")) for shape in canvas.shapes}
    x = min((shape["x"] for shape in shapes), default=0)
    y = max((shape["y"] + shape["h"] + _GAP for shape in shapes), default=0)
    for uid, artifact in canvas.artifacts.items():
        if uid not in placed and len(shapes) < _MOST_SHAPES:
            shapes.append(_shape(replay, {"x": x, "y": y}, artifact))
            x += shapes[-1]["w"] + _GAP
    if not (shapes := shapes[:_MOST_SHAPES]):
        return {"shapes": []}

    left, top = (min(shape[axis] for shape in shapes) for axis in "xy")
    width = max(1, *(shape["x"] + shape["w"] - left for shape in shapes))
    height = max(1, *(shape["y"] + shape["h"] - top for shape in shapes))
    for shape in shapes:
        box = ((shape["x"] - left) / width, (shape["y"] - top) / height, shape["w"] / width, shape["h"] / height)
        shape["style"] = "left:{:.3%};top:{:.3%};width:{:.3%};height:{:.3%}".format(*box)
    return {"shapes": shapes, "ratio": f"{width / height:.4f}"}


def _shape(replay: Replay, shape: Record, artifact: Record) -> Record:
    def side(name: str, fallback: str) -> float:
        return max(1, as_number(shape.get(name)) or as_number(artifact.get(fallback)) or _DEFAULT_SIDE)

    source = first_of(shape, "src", "previewSrc") or artifact.get("src")
    return {
        "x": as_number(shape.get("x")) or 0,
        "y": as_number(shape.get("y")) or 0,
        "w": side("w", "width"),
        "h": side("h", "height"),
        "name": first_of(shape, "fileName", "text") or artifact.get("fileName"),
        "state": _STATES.get(as_text(artifact.get("status") or shape.get("loadingState")).lower(), "loaded"),
        "image": media_of(replay, as_text(source), "image"),
    }
