"""Assertions on the canvas of a drawing, in a Playwright page or frame."""

from itertools import combinations

# Each node's box in canvas pixels, and whether the pixel just inside its left border is painted.
GET_BOXES = """() => (network.redraw(), graph.nodes.map(({ id }) => {
    const { left, top, width, height } = network.body.nodes[id].shape;
    const from = network.canvasToDOM({ x: left, y: top });
    const to = network.canvasToDOM({ x: left + width, y: top + height });
    const pixel = $("canvas").getContext("2d").getImageData(from.x + 4, (from.y + to.y) / 2, 1, 1).data;
    return { id, left: from.x, top: from.y, right: to.x, bottom: to.y, isPainted: pixel[3] > 0 };
}))"""
MIN_FONT_PIXELS = 12


def assert_graph_is_readable(frame):
    """Every node is painted inside the canvas, words are in reading order, and no two boxes overlap."""
    boxes = frame.evaluate(GET_BOXES)
    width, height = frame.evaluate("[$('canvas').clientWidth, $('canvas').clientHeight]")
    assert width <= frame.evaluate("innerWidth")
    for box in boxes:
        assert box["isPainted"]
        assert 0 <= box["left"] < box["right"] <= width
        assert 0 <= box["top"] < box["bottom"] <= height
    for first, second in combinations(boxes, 2):
        is_before = first["right"] < second["left"] or first["bottom"] < second["top"]
        is_after = second["right"] < first["left"] or second["bottom"] < first["top"]
        assert is_before if isinstance(second["id"], int) else is_before or is_after
    assert frame.evaluate("network.getScale() * BOX.font") >= MIN_FONT_PIXELS
    return boxes
